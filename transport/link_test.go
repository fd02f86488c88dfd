package transport_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

func call(ctx context.Context, game *link.Link, method string) <-chan error {
	return start(func() error {
		_, err := game.Call(ctx, link.Request{Method: method})
		return err
	})
}

func TestACallIsNotSentUnlessTheMailboxGameTookIt(t *testing.T) {
	for name, format := range map[string]link.Format{"ids": mirrored, "lockstep": {MethodKey: "method", Result: "method"}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m, joins := new(transport.Mailbox), make(chan *mailGame, 1)
				newMail(t, m, func(g *mailGame) { joins <- g })
				// A wrapper that adds no Conn changes nothing, even with a debug log.
				log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelDebug}))
				game := link.New(transport.Wrap(m, unchanged), format, &link.Options{Logger: log})
				defer game.Close()
				wantError(t, <-call(within(t, time.Second), game, "withdrawn"), link.ErrNotSent, "did not collect")

				g := <-joins
				ended := call(within(t, time.Second), game, "taken")
				time.Sleep(500 * time.Millisecond)
				if got := g.requests(); !strings.Contains(got, "taken") || strings.Contains(got, "withdrawn") {
					t.Errorf("the same session took %q", got)
				}
				wantError(t, <-ended, link.ErrOutcomeUnknown)
			})
		})
	}
}

func TestAnUntakenCallMovesToTheGamesNextSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, runs := &transport.Mailbox{Silence: 10 * time.Second}, 0
		over := within(t, 30*time.Second)
		newMail(t, m, func(g *mailGame) {
			g.join(over) // it restarted at once, and waits for a new invitation
			g.serve(over, func(lines string) string { runs++; return lines })
		})
		game := link.New(m, mirrored, nil)
		defer game.Close()
		if err := <-call(over, game, "build"); err != nil || runs != 1 {
			t.Errorf("it ran %d times: %v", runs, err)
		}
	})
}

// offering tells when a call has reached the queue of a connection.
type offering struct {
	transport.Conn
	offered chan struct{}
}

func (o offering) Offer(msg []byte) (func() bool, error) {
	defer func() { o.offered <- struct{}{} }()
	return o.Conn.(transport.Offerer).Offer(msg)
}

// marked follows each request with a marker.
type marked struct{ link.Format }

func (marked) Plan(_ json.RawMessage, req link.Request) (link.Plan, error) {
	return link.Plan{Message: []byte(req.Method), Marker: []byte("mark")}, nil
}

func TestACallIsNotSentUnlessAPollTookIt(t *testing.T) {
	for name, envelope := range map[string]link.Envelope{"ids": mirrored, "marker": marked{}} {
		t.Run(name, func(t *testing.T) {
			p, offered := new(transport.Poller), make(chan struct{}, 1)
			g := newPolling(t, p)
			g.open(t)
			game := link.New(transport.Wrap(p, func(_ context.Context, c transport.Conn) (transport.Conn, error) {
				return offering{c, offered}, nil
			}), envelope, &link.Options{DialTimeout: patience})
			defer game.Close()

			ctx, cancel := context.WithCancel(t.Context())
			ended := call(ctx, game, "withdrawn")
			await(t, offered)
			cancel()
			wantError(t, await(t, ended), link.ErrNotSent)
			if name == "marker" { // whose answer must meet no other call
				check.Eventually(t, "the session is over", func() bool { status, _ := g.post("/poll?wait=0", ""); return status == 410 })
				return
			}
			g.want(t, "/poll?wait=0", "", 204, "")

			ended = call(t.Context(), game, "taken")
			g.want(t, "/poll?wait=20", "", 200, "taken")
			g.open(t)
			wantError(t, await(t, ended), link.ErrOutcomeUnknown)
			g.want(t, "/poll?wait=0.05", "", 204, "")
		})
	}
}
