package link

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gamebridge/gamebridge/transport"
)

// New returns a link that keeps one connection open over t.
func New(t transport.Transport, envelope Envelope, opts *Options) *Link {
	l := newLink(t, envelope, opts)
	if l.lockstep {
		l.opts.MaxInFlight = 1
	}
	l.wire = &persistent{link: l, transport: t, wanted: make(chan struct{}, 1)}
	return l
}

// persistent is the wire of a link made by New.
type persistent struct {
	link      *Link
	transport transport.Transport
	start     sync.Once
	wanted    chan struct{}                           // a call is waiting, so dial soon
	endDial   atomic.Pointer[context.CancelCauseFunc] // of the latest dial

	mu      sync.Mutex
	current *Session // the outcome of the last dial: this,
	err     error    // or this
	dialled signal
}

func (p *persistent) connect(ctx context.Context) error {
	_, err := p.session(ctx, time.Now(), false, false)
	return err
}

func (p *persistent) call(ctx context.Context, req Request) (json.RawMessage, error) {
	result, err := p.attempt(ctx, req, resendAfter)
	for _, patience := range []time.Duration{2 * resendAfter, 0} {
		if !errors.Is(err, errUnheard) {
			break
		}
		result, err = p.attempt(ctx, req, patience)
		if errors.Is(err, ErrNotSent) {
			return nil, unknown(fmt.Errorf("%w, and the call could not be repeated: %w", errUnheard, err))
		}
	}
	return result, err
}

// resendAfter is how long a call that may be repeated first waits for a datagram.
const resendAfter = 2 * time.Second

// attempt sends req once. In lockstep, one that runs out of patience closes its
// connection, so no answer to it can join the answer to the next.
func (p *persistent) attempt(ctx context.Context, req Request, patience time.Duration) (json.RawMessage, error) {
	for start, tried := time.Now(), 0; ; tried++ {
		// Only the first connection tried can be older than the call.
		s, err := p.session(ctx, start, tried > 1, true)
		if err != nil {
			return nil, err
		}
		if req.Check != nil {
			if err := req.Check(); err != nil {
				return nil, unsendable(err)
			}
		}
		if !req.Repeatable || !s.traits.Lossy {
			patience = 0
		}
		result, err := s.call(ctx, req, patience)
		// A call that its connection never carried can take the next one.
		if !errors.Is(err, ErrNotSent) || s.ctx.Err() == nil || ctx.Err() != nil || errors.Is(err, ErrPassword) {
			return result, err
		}
	}
}

// session returns a live connection. It gives up only on a fresh dial, one that
// ended after start, so that a game which has just started is found.
func (p *persistent) session(ctx context.Context, start time.Time, fresh, isCall bool) (*Session, error) {
	l := p.link
	p.start.Do(func() {
		fresh = true // the first dial is this call's, even if it ends before we look
		l.running.Go(p.maintain)
	})
	for ; ; fresh = true {
		changed, stopped := l.suspension()
		s, dialled, err := p.latest(func(err error) bool {
			if stopped != nil && l.traits().Owned {
				return false
			}
			return !fresh || err == nil || !errors.Is(err, transport.ErrRejected) && l.patient(start)
		})
		switch {
		case s != nil:
			return s, nil
		case dialled == nil:
			return nil, l.unreachable(err)
		}
		if err := p.awaitDial(ctx, dialWait{start, isCall, dialled, changed, stopped, err}); err != nil {
			return nil, err
		}
	}
}

// A dialWait is the state of one wait for a connection.
type dialWait struct {
	start            time.Time
	isCall           bool
	dialled, changed <-chan struct{}
	stopped, last    error // why the link is suspended, and why the last dial failed
}

// awaitDial waits until a dial has ended or the link's suspension has changed.
func (p *persistent) awaitDial(ctx context.Context, w dialWait) error {
	l := p.link
	var enough, recheck <-chan time.Time
	if w.stopped != nil { // a dial that waits for the game to come goes on without this call
		enough = time.After(time.Until(w.start.Add(stoppedWait)))
	} else if w.isCall && l.opts.ConnectWait > 0 && (l.Accepts() || l.traits().Passive) {
		recheck = time.Tick(retryPause)
	}
	for {
		select {
		case <-recheck: // such a dial would wait for longer than the call should
			if end := p.endDial.Load(); end != nil && !l.patient(w.start) {
				(*end)(context.DeadlineExceeded)
			}
		case <-w.dialled:
			return nil
		case <-w.changed:
			return nil
		case <-enough:
			return unsendable(w.stopped)
		case <-l.ctx.Done():
			return notSent(errClosed)
		case <-ctx.Done():
			return l.unreachable(cmp.Or(w.last, fmt.Errorf("still connecting: %w", ctx.Err())))
		}
	}
}

// latest returns the live connection, or why there is none. Then, if again says
// so, it asks for a dial and returns a channel that closes when one ends.
func (p *persistent) latest(again func(error) bool) (_ *Session, dialled <-chan struct{}, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	err = p.err
	if p.current != nil {
		if err = context.Cause(p.current.ctx); err == nil {
			return p.current, nil, nil
		}
	}
	if !again(err) {
		return nil, nil, err
	}
	select {
	case p.wanted <- struct{}{}:
	default:
	}
	return nil, p.dialled.wait(), err
}

// publish gives the outcome of a dial to all who asked for one.
func (p *persistent) publish(s *Session, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current, p.err = s, err
	select {
	case <-p.wanted:
	default:
	}
	p.dialled.notify()
}
