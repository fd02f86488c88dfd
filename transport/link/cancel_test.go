package link_test

import (
	"context"
	"testing"
	"time"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

// thinker returns a game that answers "think" only once it is told to stop.
func thinker(t *testing.T) *bridgetest.Game {
	game := bridgetest.NewGame(t, framing.Lines, link.Format{})
	game.HandleRaw(func(r *bridgetest.Request) []string {
		return map[string][]string{"stop": {".stopped"}, "next": {".mine"}}[r.Frame]
	})
	return game
}

// giveUp sends "think", and cancels it once it has been written.
func giveUp(ctx context.Context, t *testing.T, l *link.Link) {
	t.Helper()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, err := l.Call(ctx, link.Request{Method: "think", Sent: cancel})
	outcome{err: err}.fails(t, link.ErrOutcomeUnknown)
}

var cancellable = parted{link.Plan{Cancel: []byte("stop")}}

func TestACancelledCallKeepsItsConnection(t *testing.T) {
	connections := 0
	count := func(context.Context, *link.Session) error {
		connections++
		return nil
	}
	l := closing(t, link.New(thinker(t).Transport(), cancellable, &link.Options{Handshake: count}))
	for range 10 { // once, the reply might come in time by luck
		giveUp(t.Context(), t, l)
		say(t.Context(), l, "next").is(t, `"mine"`)
	}
	check.Equal(t, connections, 1)
}

func TestTheWaitForAGameThatIgnoresCancelEnds(t *testing.T) {
	deaf := parted{link.Plan{Cancel: []byte("%ignored")}}
	for drain, wait := range map[time.Duration]time.Duration{0: 5 * time.Second, time.Second: time.Second, -1: 0} {
		withParrot(t, socket, deaf, &link.Options{Drain: drain}, func(t *testing.T, game *parrot, l *link.Link) {
			say(within(t, time.Second), l, "%thinking").fails(t, link.ErrOutcomeUnknown)
			start := time.Now()
			say(t.Context(), l, ".mine").is(t, `"mine"`)
			check.Equal(t, time.Since(start).Truncate(time.Second), wait)
			check.Equal(t, game.dials.Load(), 2)
		})
	}
}
