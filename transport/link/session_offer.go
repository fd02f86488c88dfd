package link

import (
	"bytes"
	"context"
	"fmt"

	"github.com/gamebridge/gamebridge/transport"
)

// offer sends frame. If the game collects its messages, the call w keeps a way
// to take back its request.
func (s *Session) offer(frame []byte, w *waiter) error {
	conn, ok := s.conn.(transport.Offerer)
	if !ok || w == nil || w.plan.NoReply || !bytes.Equal(frame, w.plan.Message) {
		return s.conn.Send(frame)
	}
	withdraw, err := conn.Offer(frame)
	s.mu.Lock()
	defer s.mu.Unlock()
	w.withdraw = withdraw
	return err
}

// endOffer tells the connection that the reply to w is no longer awaited. It
// reports whether the game never took the request.
func (s *Session) endOffer(w *waiter) (withdrawn bool) {
	s.mu.Lock()
	withdraw := w.withdraw
	w.withdraw = nil
	s.mu.Unlock()
	if withdraw != nil {
		_ = s.link.guard(w.ctx, func() error { // after a panic, nothing is known
			withdrawn = withdraw()
			return nil
		})
	}
	return withdrawn
}

// withdraw takes back the request of a call that ended unanswered, and returns
// its failure: not sent if the game never took it, and otherwise unknown.
func (s *Session) withdraw(ctx context.Context, w *waiter, unknown error) error {
	if !s.endOffer(w) {
		return unknown
	}
	// No reply will come, so there is nothing to cancel or drain, but for the
	// answers to the messages around the request.
	s.claim(w.key)
	if s.lockstep && (w.plan.Before != nil || w.plan.Marker != nil) {
		s.end(fmt.Errorf("%w: the answer to a marker would have met the next call", errSilent))
	}
	switch {
	case ctx.Err() != nil:
		return notSent(fmt.Errorf("the game at %s did not collect the call (%w), so it was withdrawn. "+
			"The game may be paused, loading or busy", s.link.addr, ctx.Err()))
	case s.ctx.Err() != nil:
		return notSent(context.Cause(s.ctx))
	}
	return notSent(fmt.Errorf("the call was withdrawn before the game collected it, because %w", s.fault(w)))
}
