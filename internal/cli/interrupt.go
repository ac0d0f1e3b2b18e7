package cli

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/reconverge/reconverge/internal/model/result"
)

// interruptGrace lets a command finish a file that it is writing.
const interruptGrace = time.Second

var errInterrupted = exitError{result.ExitInconclusive, errors.New("interrupted")}

type shutdownKey struct{}

// untilInterrupted runs a command, and gives up on it once ctx ends, unless it has called [awaitShutdown].
// A read from a pipe or a chart's template takes no context, and only the program's exit can end it.
func untilInterrupted(ctx context.Context, command func(context.Context) error) error {
	awaited, done := make(chan struct{}), make(chan error, 1)
	go func() {
		done <- command(context.WithValue(ctx, shutdownKey{}, sync.OnceFunc(func() { close(awaited) })))
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return err
		}
		done <- err
	case <-ctx.Done():
	}
	select {
	case <-awaited:
		return <-done
	default:
	}
	select {
	case <-done:
	case <-time.After(interruptGrace):
	}
	return errInterrupted
}

// awaitShutdown makes the program wait for the command after a signal: it has clusters to remove and a report to write.
func awaitShutdown(ctx context.Context) error {
	if await, ok := ctx.Value(shutdownKey{}).(func()); ok {
		await()
	}
	if ctx.Err() != nil {
		return errInterrupted
	}
	return nil
}
