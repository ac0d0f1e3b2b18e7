//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"regexp"
	"time"
)

// contender is one way to run orders.
type contender struct {
	name string
	race func(heat) (race, error)
	// widths are the numbers of copies to try side by side. Default: the contender decides for itself.
	widths []int
}

// heat says what to run.
type heat struct {
	orders, width int
	faulty        bool
}

// race is the commands of a heat.
type race struct {
	// lanes run side by side, and the commands of each in turn.
	lanes [][]command
	runs  int
	// finding matches the first line of output that tells the user of the bug.
	finding *regexp.Regexp
}

type command struct {
	args, env []string
	dir       string
	// status is the one that it must exit with.
	status int
}

// row is a contender's result.
type row struct {
	cost
	name         string
	runs, width  int
	firstFinding time.Duration
}

func (r row) perMinute() float64 { return float64(r.runs) / r.wall.Minutes() }

// fastest returns the best of the contender's widths on the reference controller, which must pass every run.
func (c contender) fastest(ctx context.Context, orders int) (best row, err error) {
	widths := c.widths
	if widths == nil {
		widths = []int{0}
	}
	for _, width := range widths {
		race, err := c.race(heat{orders: orders, width: width})
		if err != nil {
			return best, err
		}
		got := row{name: c.name, runs: race.runs, width: width}
		if got.cost, err = measure(ctx, race.lanes, nil); err != nil {
			return best, err
		}
		log.Printf("%s: %d runs in %s, %.1f a minute", got.label(), got.runs, got.wall.Round(time.Second), got.perMinute())
		if best.runs == 0 || got.perMinute() > best.perMinute() {
			best = got
		}
	}
	return best, nil
}

var errFound = errors.New("the bug was reported")

// search returns the time until the contender first reports the specimen's missing Secret watch.
func (c contender) search(ctx context.Context, width int) (time.Duration, error) {
	race, err := c.race(heat{orders: searchOrders, width: width, faulty: true})
	if err != nil {
		return 0, err
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	began, after := time.Now(), make(chan time.Duration, 1)
	_, err = measure(ctx, race.lanes, func(line string) {
		if race.finding.MatchString(line) {
			select {
			case after <- time.Since(began):
				end(errFound)
			default:
			}
		}
	})
	if len(after) == 0 {
		return 0, errors.Join(fmt.Errorf("no line of output matches %s", race.finding), err)
	}
	return <-after, nil
}
