package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/transport/link"
)

// stalledAfter is how long a loop may go without a frame before its status says so.
const stalledAfter = time.Second

// AttachLoop adds the game that the bridge is embedded in. Its status is "running", or
// "stalled" once the loop has gone a second without [Loop.Drain]. The handle is for
// [Bridge.AddEvents]; the game has no methods to call.
func (b *Bridge) AttachLoop(name string, loop *Loop) *Game {
	game := b.Attach(name, &loopGame{loop: loop})
	b.embedded = cmp.Or(b.embedded, game)
	return game
}

// Emit adds an event, with data as JSON, to the first game of [Bridge.AttachLoop]. It
// never waits, and may be called from any goroutine. It fails if there is no such game, or if
// data cannot be marshalled. A model reads events only after [Bridge.AddEvents].
func (b *Bridge) Emit(name string, data any) error {
	if b.embedded == nil {
		return fmt.Errorf("the event %s has no game; call AttachLoop first, and pass its result to AddEvents", name)
	}
	doc, err := jsonx.Marshal(data)
	if err != nil {
		return fmt.Errorf("the data of the event %s: %w", name, err)
	}
	b.embedded.Events().Add(name, doc)
	return nil
}

// A loopGame is a [Loop] as a [Caller].
type loopGame struct {
	loop   *Loop
	events link.EventLog
}

func (*loopGame) Call(context.Context, link.Request) (json.RawMessage, error) {
	cause := errors.New("a game on a Loop has no methods; add the tool with Add, and use Loop.Do in it")
	return nil, &link.Failure{Kind: link.ErrNotSent, Cause: cause}
}

func (g *loopGame) Events() *link.EventLog { return &g.events }

func (g *loopGame) Status() link.Status {
	l := g.loop
	l.mu.Lock()
	defer l.mu.Unlock()
	status := link.Status{State: "stalled", LastReply: l.lastJob, InFlight: len(l.jobs)}
	switch idle := time.Since(l.lastFrame); {
	case l.frame == 0:
		status.LastError = errors.New("the loop has not run a frame yet; the game may be loading")
	case idle > stalledAfter:
		status.LastError = fmt.Errorf("the loop's last frame began %v ago; the game may be paused, loading or stuck",
			idle.Round(time.Second))
	default:
		status.State = "running"
	}
	return status
}
