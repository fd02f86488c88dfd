package bridge_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

type traceKey struct{}

func traceOf(ctx context.Context) string {
	trace, _ := ctx.Value(traceKey{}).(string)
	return trace
}

// traced adds the trace in its context to each record.
type traced struct{ slog.Handler }

func (h traced) WithAttrs(attrs []slog.Attr) slog.Handler { return traced{h.Handler.WithAttrs(attrs)} }

func (h traced) Handle(ctx context.Context, r slog.Record) error {
	r.AddAttrs(slog.String("trace", traceOf(ctx)))
	return h.Handler.Handle(ctx, r)
}

func TestAHookSeesEveryCallAndItsContextReachesTheLog(t *testing.T) {
	var log strings.Builder
	b := newBridge(t, &bridge.Options{Logger: slog.New(traced{slog.NewTextHandler(&log, nil)})})
	seen := make(chan string, 9)
	b.OnCall(func(context.Context, bridge.Request) (context.Context, func(*bridge.Result, error)) {
		panic("a bad hook")
	})
	b.OnCall(func(ctx context.Context, req bridge.Request) (context.Context, func(*bridge.Result, error)) {
		trace := traceOf(ctx) + "/" + req.Name
		return context.WithValue(ctx, traceKey{}, trace), func(_ *bridge.Result, err error) { seen <- fmt.Sprint(trace, " ", err == nil) }
	})
	addText(b, bridge.Tool{Name: "look"}, "a cave")
	bridge.Add(b, bridge.Tool{Name: "crash"}, func(context.Context, none) (string, error) { panic("oops") })
	b.AddBatch()
	session := joinStream(t, b, withSessions, nil)

	answer(t, session, "look", `{"x":1}`)
	answer(t, session, "lock", `{}`)
	answer(t, session, "batch", `{"calls":[{"tool":"look"},{"tool":"crash"}]}`)
	answer(t, session, "batch", `{"calls":[{"tool":"fly"}]}`)
	for _, want := range []string{"/look false", "/lock false", "/batch/look true", "/batch/crash false", "/batch false", "/batch/fly false"} {
		check.Equal(t, <-seen, want)
	}
	check.Says(t, log.String(), `msg="the tool panicked" tool=crash`, "trace=/batch/crash", "trace=/look")
}

func TestAGameKeepsItsAbilitiesBehindAWrapper(t *testing.T) {
	b, game, fake := attached(t, nil)
	fake.Reply("look", `"a cave"`)
	var methods []string
	for i := range 3 {
		game.Use(func(next bridge.Caller) bridge.Caller {
			return bridge.CallerFunc(func(ctx context.Context, req link.Request) (json.RawMessage, error) {
				methods = append(methods, fmt.Sprint(req.Method, i))
				return next.Call(ctx, req)
			})
		})
	}
	bridge.Forward[none](b, game, bridge.Tool{Name: "look"})
	b.AddEvents(game)

	check.Equal(t, call(t, b, "look", ""), "a cave")
	check.Equal(t, fmt.Sprint(methods), "[look0 look1 look2]")
	check.Equal(t, game.Status().State, link.StateConnected)
	fake.Emit("won", `1`)
	check.Says(t, call(t, b, "game_events", `{"wait":30}`), `"won"`)
	b.Close()
	check.Equal(t, game.Status().State, link.StateClosed)
}
