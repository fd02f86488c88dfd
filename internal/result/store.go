package result

import (
	"crypto/rand"
	"slices"
	"sync"
	"time"
)

const (
	maxHeldBytes = 64 << 20
	maxHeldAge   = 15 * time.Minute
)

// A Store holds values under random ids for a while, and drops the oldest to make
// room. The newest is kept whatever its size. It may be used concurrently.
type Store[T any] struct {
	// Count is the most values that it holds, and IDLength the characters of an id,
	// up to 26. Each carries five random bits.
	Count, IDLength int

	mu    sync.Mutex
	items []*held[T] // oldest first
	bytes int
}

type held[T any] struct {
	id     string
	value  T
	bytes  int
	expiry *time.Timer
}

// Put holds a value of the given size, and returns its id.
func (s *Store[T]) Put(value T, bytes int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	item := &held[T]{id: rand.Text()[:s.IDLength], value: value, bytes: bytes}
	item.expiry = time.AfterFunc(maxHeldAge, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for range slices.Index(s.items, item) + 1 {
			s.dropOldest()
		}
	})
	s.items = append(s.items, item)
	s.bytes += bytes
	for len(s.items) > s.Count || s.bytes > maxHeldBytes && len(s.items) > 1 {
		s.dropOldest()
	}
	return item.id
}

func (s *Store[T]) dropOldest() {
	s.items[0].expiry.Stop()
	s.bytes -= s.items[0].bytes
	s.items = slices.Delete(s.items, 0, 1)
}

// Get returns the value that has the given id.
func (s *Store[T]) Get(id string) (value T, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, item := range s.items {
		if item.id == id {
			return item.value, true
		}
	}
	return value, false
}

// Clear forgets everything.
func (s *Store[T]) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.items) > 0 {
		s.dropOldest()
	}
}
