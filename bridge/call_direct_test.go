package bridge_test

import (
	"encoding/json"
	"io"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

// A stackNoting envelope keeps the stack from which it last encoded a call.
type stackNoting struct {
	link.Format
	stack *string
}

func (e stackNoting) Encode(id json.RawMessage, req link.Request) ([]byte, error) {
	*e.stack = string(debug.Stack())
	return e.Format.Encode(id, req)
}

func TestOnlyACallStraightToALinkStaysOnItsCallersGoroutine(t *testing.T) {
	for _, with := range []string{"nothing", "a tool set", "middleware", "a recorder", "progress", "a wrapped link"} {
		t.Run(with, func(t *testing.T) {
			fake, opts, req, stack := newGame(t), new(bridge.Options), bridge.Request{Name: "look"}, ""
			fake.Reply("look", `"a field"`)
			var caller bridge.Caller = link.New(fake.Transport(), stackNoting{link.JSONRPC(), &stack}, nil)
			switch with {
			case "a recorder":
				opts.Record = io.Discard
			case "progress":
				req.Progress = func(link.Progress) {}
			case "a wrapped link":
				caller = struct{ *link.Link }{caller.(*link.Link)}
			}
			b, tool := newBridge(t, opts), bridge.Tool{Name: "look"}
			if game := b.Attach("game", caller); with == "a tool set" {
				check.Equal(t, b.NewToolSet().Replace([]bridge.RawTool{{Tool: tool, Handler: game.Forwarder(tool), Game: game}}), nil)
			} else {
				bridge.Forward[none](b, game, tool)
			}
			if with == "middleware" {
				b.Use(func(next bridge.Handler) bridge.Handler { return next })
			}
			_, err := b.Call(t.Context(), req)
			check.Equal(t, err, nil)
			check.Equal(t, strings.Contains(stack, "testing.tRunner"), with == "nothing" || with == "a tool set")
		})
	}
}

func TestACallStraightToALinkEndsOnTimeAndFreesItsSlot(t *testing.T) {
	b, game, fake := attached(t, &bridge.Options{MaxCalls: 1})
	fake.Reply("look", `"a field"`)
	bridge.Forward[none](b, game, bridge.Tool{Name: "look"})
	bridge.Forward[none](b, game, bridge.Tool{Name: "glance", Method: "look", Timeout: 500 * time.Millisecond})
	check.Equal(t, call(t, b, "look", ""), "a field")
	fake.Inject("look", bridgetest.Stall)
	isOnly(t, failure(t, b, "glance", ""), link.ErrOutcomeUnknown)
	check.Equal(t, call(t, b, "look", ""), "a field")
}
