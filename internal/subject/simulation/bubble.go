package simulation

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// bubble is a synctest bubble that takes calls from outside, and makes calls to it.
//
// Its clock moves only while every goroutine in it waits on something made
// inside it. The channels here are made outside, so the clock stands still
// between calls and while a request is in flight. A channel or a cancellable
// context that was made inside must never be touched from outside.
type bubble struct {
	calls        chan func()
	outsideCalls chan chan func()
	// ended is closed when the bubble's root has returned.
	ended chan struct{}

	// began is the bubble's time at the start. clock is the time since, as last marked.
	began           time.Time
	clock, lastRead atomic.Int64
	// progress and away tell the watchdog that the bubble moves, or is waiting for a call outside.
	progress, away atomic.Int64
}

func newBubble() *bubble {
	return &bubble{calls: make(chan func()), outsideCalls: make(chan chan func()), ended: make(chan struct{})}
}

// run serves calls until their channel is closed.
func (b *bubble) run() {
	go b.serveOutside()
	defer close(b.ended)
	defer func() {
		// The controller has left goroutines that nothing will wake.
		if value := recover(); value != nil && !strings.HasPrefix(fmt.Sprint(value), "deadlock: ") {
			panic(value)
		}
	}()
	now := time.Now()
	// A test's own T must not outlive it, as a bubble that hangs would make it, and a Ginkgo spec has none.
	synctest.Test(new(testing.T), func(*testing.T) {
		// The clock starts in the year 2000, and the server's timestamps do not.
		time.Sleep(time.Until(now.Round(0)))
		b.began = time.Now()
		for call := range b.calls {
			call()
		}
	})
}

func (b *bubble) serveOutside() {
	for {
		call := make(chan func())
		select {
		case b.outsideCalls <- call:
			go func() {
				defer close(call)
				(<-call)()
			}()
		case <-b.ended:
			return
		}
	}
}

// outside runs f outside the bubble, and takes no virtual time.
func (b *bubble) outside(f func()) {
	b.mark()
	b.away.Add(1)
	defer b.away.Add(-1)
	call := <-b.outsideCalls
	call <- f
	<-call
	b.progress.Add(1)
}

func (b *bubble) mark() { b.clock.Store(int64(time.Since(b.began))) }

// Elapsed never gives the same reading twice, so that times also tell the order of what happens in one instant.
func (b *bubble) Elapsed() time.Duration {
	for {
		last := b.lastRead.Load()
		if now := max(last+1, b.clock.Load()); b.lastRead.CompareAndSwap(last, now) {
			return time.Duration(now)
		}
	}
}
