package queue

import (
	"context"
	"fmt"
	"slices"
)

type state int

const (
	reserved state = iota // it has arrived, and what it needs is not known yet
	waiting
	started
	left
)

// A Place is one call's place in a [Queue]. Its owner must [Place.Leave] or
// [Place.Close] it.
type Place struct {
	queue  *Queue
	source *Source // nil for a call from Go

	state   state
	call    Call
	turn    chan error    // made only if the call has to wait
	free    chan struct{} // made only if it has to follow others
	hasSlot bool
	sent    bool
	held    int // its share of the source's unread bytes
	closed  bool
}

// Source returns where the call came from, or nil.
func (p *Place) Source() *Source { return p.source }

// Enter returns when the call may run, or says why it may not. After a success the
// caller must [Place.Finish].
func (p *Place) Enter(ctx context.Context, c Call) error {
	turn, err := p.join(c)
	if turn != nil {
		select {
		case err = <-turn:
		case <-ctx.Done():
		}
	}
	if err == nil && ctx.Err() != nil {
		err = fmt.Errorf("%w before the call's turn came", ctx.Err())
	}
	if err != nil {
		p.Leave(0)
		p.Finish(0) // its turn may have come at the last moment
	}
	return err
}

// join returns a channel if the call has to wait.
func (p *Place) join(c Call) (<-chan error, error) {
	q := p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if p.state != reserved {
		return nil, context.Canceled // its client has gone
	}
	if err := q.refusal(c); err != nil {
		return nil, err
	}
	if c.Idle && q.empty != nil {
		c.Cancel()
	}
	p.call, p.state = c, waiting
	q.advance()
	if p.state == waiting {
		p.turn = make(chan error, 1)
	}
	return p.turn, nil
}

// Follow returns once each earlier call of an ordered source that takes a slot has been
// sent, or has ended. It orders calls whose game was not known when they entered.
func (p *Place) Follow(ctx context.Context) error {
	var free chan struct{}
	p.change(func() {
		if p.queue.followsOthers(p) && p.free == nil {
			p.free = make(chan struct{})
		}
		free = p.free
	})
	if free == nil {
		return nil
	}
	select {
	case <-free:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%w behind an earlier call, which has yet to reach the game", ctx.Err())
	}
}

// Sent lets the next call to the same game go.
func (p *Place) Sent() {
	p.change(func() { p.sent = true })
}

// NoGame says that the call's game is not there. The calls behind it fail with err
// too, as each would otherwise wait for the game anew, one after another.
func (p *Place) NoGame(err error) {
	p.change(func() {
		if !p.inLane() {
			return
		}
		for _, other := range p.queue.places {
			if other.state == waiting && other.source == p.source && other.call.Game == p.call.Game {
				other.state, other.sent = started, true
				other.turn <- err
			}
		}
	})
}

// Finish gives up the call's slot, and counts its reply of size bytes as unread.
func (p *Place) Finish(size int) {
	p.change(func() {
		if p.hasSlot {
			p.hasSlot = false
			p.queue.running--
		}
		if p.state != left {
			p.hold(size)
		}
		p.sent = true
	})
}

// Leave takes the call out of the queue, with a reply of size bytes. A slot stays
// taken until [Place.Finish], since a handler may outlive its call.
func (p *Place) Leave(size int) {
	p.change(func() {
		p.hold(size)
		p.remove()
	})
}

// Close says that the reply has been read, or is counted by [Source.AddUnread].
// A call that is still running keeps its place until it leaves.
func (p *Place) Close() {
	p.change(func() {
		p.hold(0)
		p.closed = true
		if p.state == reserved {
			p.remove()
		}
	})
}

// change makes a change under the lock, and moves the queue on.
func (p *Place) change(apply func()) {
	p.queue.mu.Lock()
	defer p.queue.mu.Unlock()
	apply()
	p.queue.advance()
}

// The methods below need the lock.

// inLane reports whether the call must be sent before later ones of its source.
func (p *Place) inLane() bool {
	return p.source != nil && p.source.ordered && !p.sent && (p.state == reserved || p.call.Game != nil)
}

func (p *Place) start() {
	p.state, p.hasSlot = started, p.call.Slot
	if p.hasSlot {
		p.queue.running++
	}
	if p.turn != nil {
		p.turn <- nil
	}
}

func (p *Place) hold(size int) {
	if p.source != nil && !p.closed {
		p.source.unread += size - p.held
		p.held = size
	}
}

func (p *Place) remove() {
	q, was := p.queue, p.state
	if was == left {
		return
	}
	p.state = left
	i := slices.Index(q.places, p)
	q.places = slices.Delete(q.places, i, i+1)
	if was != reserved && q.empty != nil && !q.busy() {
		close(q.empty)
	}
}
