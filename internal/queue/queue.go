// Package queue is the one place where a bridge's calls wait before they run. It
// bounds how many run, keeps a stream's calls to a game in order, and starts no
// call for a client that has too much left to read.
package queue

import (
	"errors"
	"fmt"
	"slices"
	"sync"
)

const (
	// maxWaiting bounds the calls that wait for a slot.
	maxWaiting = 1024
	// Calls that only wait for the game have bounds of their own, so that they
	// keep no other call out, and one client cannot take them all.
	maxIdle          = 512
	maxIdlePerClient = 128
)

// A Queue holds calls from their arrival to their end. Its methods, and those of
// its sources and places, may be called concurrently.
type Queue struct {
	slots int

	mu        sync.Mutex
	places    []*Place // in order of arrival
	running   int      // slots in use
	empty     chan struct{}
	cancelled bool
}

// New returns a queue that runs so many calls at once.
func New(slots int) *Queue { return &Queue{slots: slots} }

// A Call says what a call needs.
type Call struct {
	// Slot says that it counts against the calls that run at once.
	Slot bool
	// Idle says that it only waits for something to happen. Such calls are
	// counted by Client, and are cancelled as soon as the queue drains.
	Idle   bool
	Client string
	// Game, if set, identifies the game that the call must reach in turn.
	Game any
	// Nested says that a running call made it, so it is let in while the queue drains.
	Nested bool
	// Cancel ends the call.
	Cancel func()
}

// Reserve returns a place for a call that came from no [Source].
func (q *Queue) Reserve() *Place { return q.reserve(nil) }

func (q *Queue) reserve(source *Source) *Place {
	q.mu.Lock()
	defer q.mu.Unlock()
	p := &Place{queue: q, source: source}
	q.places = append(q.places, p)
	return p
}

// Busy reports whether any call is waiting or running.
func (q *Queue) Busy() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.busy()
}

// Drain lets no more clients' calls in. It returns a channel that closes when the
// last call has ended.
func (q *Queue) Drain() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.empty == nil {
		q.empty = make(chan struct{})
		if !q.busy() {
			close(q.empty)
		}
	}
	for _, p := range q.places {
		if p.call.Idle {
			p.call.Cancel()
		}
	}
	return q.empty
}

// Cancel ends every call, and lets no other in.
func (q *Queue) Cancel() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.cancelled = true
	for _, p := range q.places {
		if p.state != reserved {
			p.call.Cancel()
		}
	}
}

// The methods below need the lock.

func (q *Queue) busy() bool {
	return slices.ContainsFunc(q.places, func(p *Place) bool { return p.state != reserved })
}

// refusal says why c cannot be let in, if it cannot.
func (q *Queue) refusal(c Call) error {
	if q.cancelled || q.empty != nil && (!c.Nested || !q.busy()) {
		return errors.New("the bridge is shutting down")
	}
	var queued, idle, idleOfClient int
	for _, p := range q.places {
		switch {
		case p.call.Slot:
			queued++
		case p.call.Idle && p.call.Client == c.Client:
			idle++
			idleOfClient++
		case p.call.Idle:
			idle++
		}
	}
	switch {
	case c.Slot && queued >= q.slots+maxWaiting:
		return fmt.Errorf("%d calls are already running or waiting; let them finish", queued)
	case c.Idle && (idle >= maxIdle || idleOfClient >= maxIdlePerClient):
		return fmt.Errorf("too many calls are waiting for the game (the limit is %d for a client, and %d in all); "+
			"let some end", maxIdlePerClient, maxIdle)
	}
	return nil
}

// A lane is the calls from one source to one game. A place that is only reserved
// has no game yet, and so may belong to any lane of its source.
type lane struct {
	source *Source
	game   any
}

// advance starts every call whose turn has come.
func (q *Queue) advance() {
	unsent := make([]lane, 0, 8) // the lanes in which an earlier call has yet to be sent
	unknown := 0                 // the calls so far that may yet need a slot, and that later ones may follow
	for _, p := range q.places {
		own := lane{p.source, p.call.Game}
		behind := p.inLane() && (slices.Contains(unsent, own) || slices.Contains(unsent, lane{source: p.source}))
		if p.state == waiting && !behind && q.hasRoomFor(p, unknown) {
			p.start()
		}
		if p.inLane() && p.state == reserved {
			unknown++
		}
		if p.free != nil && !q.followsOthers(p) {
			close(p.free)
			p.free = nil
		}
		if p.inLane() && !slices.Contains(unsent, own) {
			unsent = append(unsent, own)
		}
	}
}

// followsOthers reports whether [Place.Follow] must wait.
func (q *Queue) followsOthers(p *Place) bool {
	if p.source == nil || !p.source.ordered || p.sent || p.state == left {
		return false
	}
	return slices.ContainsFunc(q.places[:slices.Index(q.places, p)], func(earlier *Place) bool {
		return earlier.source == p.source && !earlier.sent && (earlier.state == reserved || earlier.call.Slot)
	})
}

// hasRoomFor keeps slots for earlier calls, or those that follow them could take every one.
func (q *Queue) hasRoomFor(p *Place, earlier int) bool {
	if p.source == nil || !p.source.ordered || p.sent {
		earlier = 0
	}
	return !p.call.Slot || q.running+earlier < q.slots && !p.source.full()
}
