package main

import (
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/transport"
)

// A pace says when a reply that has not come is poked for.
type pace struct {
	overdue time.Duration // from the request to the first poke
	every   time.Duration
	limit   int // pokes for one request, since some are never answered
}

// modPace starts after the mod's pause of 10.5 s, so ordinary calls need no poke.
var modPace = pace{overdue: 12 * time.Second, every: time.Second, limit: 600}

// A poker breaks the mod's deadlock. The mod cannot write while it waits for a
// frame, so a reply that misses the pause is held until one arrives. An empty
// frame lets it out and starts no new pause.
//
// Only the latest request is watched: the link sends one at a time, so any
// before it have been answered or given up.
type poker struct {
	transport.Conn
	pace pace

	mu    sync.Mutex
	timer *time.Timer
	id    int64 // of the latest request
	left  int   // pokes still to send for it
}

func newPoker(c transport.Conn, p pace) *poker {
	k := &poker{Conn: c, pace: p}
	k.timer = time.AfterFunc(time.Hour, k.poke)
	k.timer.Stop()
	return k
}

func (k *poker) Send(msg []byte) error {
	k.mu.Lock()
	k.id = gjson.GetBytes(head(msg), "id").Int()
	k.left = k.pace.limit
	k.timer.Reset(k.pace.overdue)
	k.mu.Unlock()
	return k.Conn.Send(msg) // if it fails, the link calls Close
}

func (k *poker) Receive() ([]byte, error) {
	msg, err := k.Conn.Receive()
	start := head(msg)
	k.mu.Lock()
	defer k.mu.Unlock()
	if gjson.GetBytes(start, "id").Int() == k.id && gjson.GetBytes(start, "result.type").Str != heartbeatType {
		k.left = 0
	}
	return msg, err
}

func (k *poker) Close() error {
	k.mu.Lock()
	k.left = 0
	k.timer.Stop()
	k.mu.Unlock()
	return k.Conn.Close()
}

func (k *poker) poke() {
	k.mu.Lock()
	due := k.left > 0
	if due {
		k.left--
		k.timer.Reset(k.pace.every)
	}
	k.mu.Unlock()
	if due && k.Conn.Send(nil) != nil {
		k.Close() // the link learns of it from Receive
	}
}
