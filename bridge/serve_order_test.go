package bridge_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/schema"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

func TestForwardedCallsFromOneStreamReachTheGameInTheOrderRead(t *testing.T) {
	for _, kind := range []string{"forwarded", "announced", "in a set"} {
		b, game, fake := attached(t, &bridge.Options{MaxCalls: 4})
		fake.Reply("step", `null`)
		fake.Reply("list", `[{"name":"step","inputSchema":{"type":"object"}}]`)
		switch tool := (bridge.Tool{Name: "step"}); kind {
		case "forwarded":
			bridge.Forward[map[string]int](b, game, tool)
		case "announced":
			bridge.Announce(b, game, bridge.Catalog{Method: "list"})
		default:
			tool.Input, _ = schema.For[map[string]int]()
			check.Equal(t, b.NewToolSet().Replace([]bridge.RawTool{{Tool: tool, Handler: game.Forwarder(tool), Game: game}}), nil)
		}
		var input, want, got strings.Builder
		for n := range 300 {
			input.WriteString(callLine(n, "step", fmt.Sprintf(`,"arguments":{"n":%d}`, n)))
			fmt.Fprintf(&want, `{"n":%d}`, n)
		}
		check.Equal(t, b.ServeStream(t.Context(), strings.NewReader(input.String()), io.Discard), nil)
		for _, req := range fake.Received() {
			if req.Method == "step" {
				got.WriteString(req.Params)
			}
		}
		check.Equal(t, got.String(), want.String())
	}
}

func TestALaterCallWaitsForNoReplyNoOtherGameAndNoHandler(t *testing.T) {
	b, game, fake := attached(t, nil)
	last := make(chan none)
	afterLast := func(ctx context.Context) (json.RawMessage, error) {
		select {
		case <-last:
			return json.RawMessage(`"fine"`), nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	fake.Handle("slow", func(r *bridgetest.Request) (any, error) { return afterLast(r.Context()) })
	fake.Handle("last", func(*bridgetest.Request) (any, error) {
		close(last)
		return "fine", nil
	})
	var both sync.WaitGroup
	both.Add(2)
	plain := b.Attach("plain", bridge.CallerFunc(func(ctx context.Context, _ link.Request) (json.RawMessage, error) {
		both.Done()
		both.Wait()
		return afterLast(ctx)
	}))
	late := newGame(t)
	late.Reply("late", `"fine"`)
	other := b.Attach("other", late.Link(&link.Options{DialTimeout: time.Minute, Handshake: func(ctx context.Context, _ *link.Session) error {
		_, err := afterLast(ctx)
		return err
	}}))
	bridge.Forward[none](b, game, bridge.Tool{Name: "slow"})
	bridge.Forward[none](b, plain, bridge.Tool{Name: "plain"})
	bridge.Forward[none](b, other, bridge.Tool{Name: "late"})
	bridge.Add(b, bridge.Tool{Name: "own"}, func(ctx context.Context, _ none) (json.RawMessage, error) { return afterLast(ctx) })
	bridge.Forward[none](b, game, bridge.Tool{Name: "last"})

	var input, out bytes.Buffer
	for id, name := range []string{"slow", "plain", "plain", "late", "own", "absent", "last"} {
		input.WriteString(callLine(id, name, ""))
	}
	check.Equal(t, b.ServeStream(t.Context(), &input, &out), nil)
	check.Equal(t, strings.Count(out.String(), `"text":"fine"`), 6)
}

// nowhere is a transport to a game that is not running.
type nowhere struct{}

func (nowhere) String() string                               { return "nowhere" }
func (nowhere) Dial(context.Context) (transport.Conn, error) { return nil, io.ErrClosedPipe }

func TestPipedCallsWaitForAnAbsentGameTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := newBridge(t, nil), time.Now()
		bridge.Forward[none](b, b.Attach("game", link.New(nowhere{}, link.JSONRPC(), nil)), bridge.Tool{Name: "step"})
		var out bytes.Buffer
		check.Equal(t, b.ServeStream(t.Context(), repeated(100, "step"), &out), nil)
		check.Equal(t, strings.Count(out.String(), "not sent (safe to repeat)"), 100)
		check.Equal(t, time.Since(began) < 3*time.Second, true)
	})
}
