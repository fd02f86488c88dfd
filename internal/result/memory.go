package result

import (
	"container/list"
	"context"
	"crypto/sha256"
	"strings"
	"sync"
)

const (
	maxLookBytes = 64 << 20
	// maxLooks also counts those whose text has been forgotten.
	maxLooks = 16384
)

// A Key stands for who looked, and at what.
type Key [sha256.Size]byte

// A Look is what a client was last shown.
type Look struct {
	// Number counts the looks with this key. It is 0 before the first.
	Number int
	Text   string
	Plain  bool
	// Forgotten says that Text has made way for newer looks.
	Forgotten bool
}

// Memory keeps the latest looks, within a bound in bytes. The zero value is ready
// for concurrent use.
type Memory struct {
	mu    sync.Mutex
	looks map[Key]*list.Element
	order list.List // of *remembered, the latest first
	bytes int
}

type remembered struct {
	Look
	key Key
}

// Last returns the last look with the given key.
func (m *Memory) Last(key Key) Look {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.looks[key]; e != nil {
		return e.Value.(*remembered).Look
	}
	return Look{}
}

// Swap remembers a look, and returns the one before. See also [Provisional].
func (m *Memory) Swap(ctx context.Context, key Key, text string, plain bool) (last Look) {
	if p, ok := ctx.Value(provisionalKey{}).(*sync.Map); ok {
		p.Store(key, m)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.looks == nil {
		m.looks = map[Key]*list.Element{}
	}
	if e := m.looks[key]; e != nil {
		last = m.order.Remove(e).(*remembered).Look
	}
	look := Look{Number: last.Number + 1, Plain: plain, Forgotten: len(text) > maxLookBytes}
	if !look.Forgotten {
		look.Text = strings.Clone(text) // it may be a small part of a large result
	}
	m.looks[key], m.bytes = m.order.PushFront(&remembered{look, key}), m.bytes+len(look.Text)-len(last.Text)
	for e := m.order.Back(); m.bytes > maxLookBytes || m.order.Len() > maxLooks; {
		r, newer := e.Value.(*remembered), e.Prev()
		m.bytes, r.Text, r.Forgotten = m.bytes-len(r.Text), "", true
		if m.order.Len() > maxLooks {
			delete(m.looks, r.key)
			m.order.Remove(e)
		}
		e = newer
	}
	return last
}

type provisionalKey struct{}

// Provisional returns a context for work whose result may never be read, and a
// function that forgets the looks which were remembered within it.
func Provisional(ctx context.Context) (_ context.Context, forget func()) {
	looks := new(sync.Map)
	return context.WithValue(ctx, provisionalKey{}, looks), func() {
		for key, m := range looks.Range {
			m.(*Memory).forget(key.(Key))
		}
	}
}

func (m *Memory) forget(key Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.looks[key]; e != nil {
		r := e.Value.(*remembered)
		m.bytes, r.Text, r.Forgotten = m.bytes-len(r.Text), "", true
	}
}
