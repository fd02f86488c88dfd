package bridge

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// A Loop runs tools on the main loop of a game that is written in Go and embeds
// its bridge, so that they need no locks.
type Loop struct {
	jobs chan func() // unbuffered: the calls that wait are the queue
}

// NewLoop returns a loop. Pass its [Loop.Middleware] to [Bridge.Use].
func NewLoop() *Loop { return &Loop{jobs: make(chan func())} }

// Middleware makes each call wait for [Loop.Drain]. One that ends first is
// never run. Tools that are Local, or that wait or relay, pass straight through.
func (l *Loop) Middleware(next Handler) Handler {
	return func(ctx context.Context, req *Request) (*Result, error) {
		if req.Tool != nil && !req.Tool.takesSlot() {
			return next(ctx, req)
		}
		s := scopeOf(ctx)
		if held := s.visit.join(l); held != nil {
			defer held.guests.Done()
			return next(ctx, req)
		}
		missed := func() error {
			return notSent(fmt.Errorf("the game's loop did not take the call (%w); it may be paused or loading",
				ctx.Err()))
		}
		done := make(chan outcome, 1)
		job := func() {
			if ctx.Err() != nil {
				done <- outcome{err: missed()}
				return
			}
			s.visit = &loopVisit{loop: l, outer: s.visit}
			defer s.visit.end()
			var out outcome
			defer func() { done <- out }()
			defer recoverHandler(ctx, &out.err)
			out.result, out.err = next(s.into(ctx), req)
		}
		select {
		case l.jobs <- job:
			out := <-done
			return out.result, out.err
		case <-ctx.Done():
			return nil, missed()
		}
	}
}

// Drain runs waiting calls, in order, until none is left or budget is spent.
// Call it once a frame. It runs at least one if any waits, and returns how many.
func (l *Loop) Drain(budget time.Duration) (ran int) {
	for began := time.Now(); ran == 0 || time.Since(began) < budget; ran++ {
		select {
		case job := <-l.jobs:
			job()
		default:
			return ran
		}
	}
	return ran
}

// A loopVisit is the time for which a loop stands still in one handler. Calls
// that the handler makes meanwhile run at once, and the loop waits for them too.
type loopVisit struct {
	loop   *Loop
	outer  *loopVisit
	guests sync.WaitGroup

	mu   sync.Mutex
	over bool
}

// join returns the visit to l that is still going on, if there is one.
func (v *loopVisit) join(l *Loop) *loopVisit {
	for v != nil && v.loop != l {
		v = v.outer
	}
	if v == nil {
		return nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.over {
		return nil
	}
	v.guests.Add(1)
	return v
}

func (v *loopVisit) end() {
	v.mu.Lock()
	v.over = true
	v.mu.Unlock()
	v.guests.Wait()
}
