package queue

import "slices"

// maxUnread is the size of a source's unread replies at which its calls wait.
const maxUnread = 32 << 20

// A Source is a stream or an HTTP handler that calls come from.
type Source struct {
	queue   *Queue
	ordered bool
	unread  int
}

// NewSource returns a source. If it is ordered, its calls reach each game in the
// order in which their places were reserved.
func (q *Queue) NewSource(ordered bool) *Source { return &Source{queue: q, ordered: ordered} }

// Reserve returns a place for the next call.
func (s *Source) Reserve() *Place { return s.queue.reserve(s) }

// ReserveNested returns a place for a call that one of the source's calls makes.
// It is in no order, but waits like any other while too much is unread.
func (s *Source) ReserveNested() *Place {
	p := &Place{queue: s.queue, source: s, sent: true, closed: true}
	p.change(func() { s.queue.places = append(s.queue.places, p) })
	return p
}

// AddUnread counts n more bytes of unread replies, or fewer if n is negative.
func (s *Source) AddUnread(n int) {
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	wasFull := s.full()
	s.unread += n
	if wasFull {
		s.queue.advance()
	}
}

// Full reports whether the source has as much unread as it may.
func (s *Source) Full() bool {
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	return s.full()
}

// Crowded reports whether calls are waiting for unread replies to go.
func (s *Source) Crowded() bool {
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	return s.full() && slices.ContainsFunc(s.queue.places, func(p *Place) bool {
		return p.source == s && p.state == waiting
	})
}

func (s *Source) full() bool { return s != nil && s.unread >= maxUnread }
