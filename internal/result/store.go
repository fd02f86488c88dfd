package result

import (
	"crypto/rand"
	"slices"
	"sync"
	"time"
)

const (
	maxHeldBytes = 64 << 20
	maxHeldCount = 256
	maxHeldAge   = 15 * time.Minute
)

// A Store keeps the whole of results that were cut, oldest first. The
// newest is kept whatever its size.
type Store struct {
	mu    sync.Mutex
	items []*heldResult
	bytes int
}

type heldResult struct {
	handle, text string
	expiry       *time.Timer
}

// Put returns a handle that nobody can guess.
func (h *Store) Put(text string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	item := &heldResult{handle: rand.Text(), text: text}
	item.expiry = time.AfterFunc(maxHeldAge, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		for slices.Contains(h.items, item) {
			h.dropOldest()
		}
	})
	h.items, h.bytes = append(h.items, item), h.bytes+len(text)
	for len(h.items) > maxHeldCount || h.bytes > maxHeldBytes && len(h.items) > 1 {
		h.dropOldest()
	}
	return item.handle
}

func (h *Store) dropOldest() {
	h.items[0].expiry.Stop()
	h.bytes -= len(h.items[0].text)
	h.items = slices.Delete(h.items, 0, 1)
}

// Get returns the text that has the given handle.
func (h *Store) Get(handle string) (string, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, item := range h.items {
		if item.handle == handle {
			return item.text, true
		}
	}
	return "", false
}

// Clear forgets everything.
func (h *Store) Clear() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for len(h.items) > 0 {
		h.dropOldest()
	}
}
