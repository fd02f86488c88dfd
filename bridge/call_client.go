package bridge

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"
)

// maxClients bounds the clients that are remembered. It is far above the usual
// limit on sessions, so those forgotten have as a rule long gone.
const maxClients = 16384

// A clientKey tells clients apart. Where MCP has no sessions, only their names do.
type clientKey struct {
	session, name string
	anonymous     bool
}

// A client holds what one client has been told.
type client struct {
	told  map[*Game]*told
	gates sync.Map // the gates that it has passed, as keys
}

// told is how far a client has been told of one game.
type told struct {
	restarts, events atomic.Uint64
	restartTold      atomic.Pointer[time.Time] // when it last heard of a restart
}

// of allows for a game that was attached after the client's first call.
func (c *client) of(g *Game) *told { return cmp.Or(c.told[g], new(told)) }

// A clientTable remembers the latest clients. The bridge's lock guards it.
type clientTable struct {
	byKey map[clientKey]*client
	order []clientKey
}

// get returns a client. One that is new starts from how the games stand now, since
// what came before is no loss to it.
func (t *clientTable) get(key clientKey, games []*Game) *client {
	if known := t.byKey[key]; known != nil {
		return known
	}
	c := &client{told: map[*Game]*told{}}
	for _, g := range games {
		c.told[g] = new(told)
		c.told[g].restarts.Store(uint64(g.Status().Restarts))
	}
	if t.byKey == nil {
		t.byKey = map[clientKey]*client{}
	}
	t.byKey[key] = c
	t.order = append(t.order, key)
	if len(t.order) > maxClients {
		delete(t.byKey, t.order[0])
		t.order = t.order[1:]
	}
	return c
}

// raise makes n at least to, and returns what it was.
func raise(n *atomic.Uint64, to uint64) uint64 {
	for {
		if old := n.Load(); old >= to || n.CompareAndSwap(old, to) {
			return old
		}
	}
}
