package link_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

type raw = json.RawMessage

func TestMain(m *testing.M) {
	if os.Getenv(gameVariable) != "" {
		serveInstantly()
		return
	}
	// Fuzzing leaves the goroutine of os/signal behind.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.NotifyContext.func1"))
}

// statusFormat has no ids, so it runs in lockstep.
var statusFormat = link.Format{
	MethodKey: "type", ParamsKey: "params", Result: "result",
	Failure: []link.Match{{Path: "status", Value: "error"}},
	Event:   "event", Ignore: []link.Match{{Path: "type", Value: "ack"}},
}

// errRefused stands for any [*link.GameError] in fails.
var errRefused = errors.New("the game refused")

// newGame returns a game whose method "echo" returns its parameters.
func newGame(t *testing.T, format link.Format) *bridgetest.Game {
	game := bridgetest.NewGame(t, framing.LittleEndian32, format)
	game.Handle("echo", func(r *bridgetest.Request) (any, error) { return raw(r.Params), nil })
	return game
}

// eachMatching runs test with ids and in lockstep.
func eachMatching(t *testing.T, test func(*testing.T, *bridgetest.Game)) {
	t.Run("by id", func(t *testing.T) { test(t, newGame(t, link.JSONRPC())) })
	t.Run("in lockstep", func(t *testing.T) { test(t, newGame(t, statusFormat)) })
}

func closing(t *testing.T, l *link.Link) *link.Link {
	t.Cleanup(func() { l.Close() })
	return l
}

type outcome struct {
	result string
	err    error
}

func call(ctx context.Context, l *link.Link, method, params string) outcome {
	result, err := l.Call(ctx, link.Request{Method: method, Params: raw(params)})
	return outcome{string(result), err}
}

func echo(ctx context.Context, l *link.Link, params string) outcome {
	return call(ctx, l, "echo", params)
}

// begin starts an echo, and returns a function that waits for its outcome.
func begin(ctx context.Context, l *link.Link, params string) func() outcome {
	done := make(chan outcome, 1)
	go func() { done <- echo(ctx, l, params) }()
	return func() outcome { return <-done }
}

func (o outcome) is(t *testing.T, want string) {
	t.Helper()
	if o.err != nil || o.result != want {
		t.Fatalf("got %.200s, %v; want %.200s", o.result, o.err, want)
	}
}

// fails checks that the failure is of one kind alone, to errors.Is and in words.
// ErrDropped is ErrOutcomeUnknown with a drop, which ErrOutcomeUnknown rules out.
func (o outcome) fails(t *testing.T, kind error, words ...string) {
	t.Helper()
	if o.err == nil || o.result != "" {
		t.Fatalf("got %.200s, %v; want %v", o.result, o.err, kind)
	}
	for _, k := range []error{link.ErrNotSent, link.ErrOutcomeUnknown, link.ErrDropped, errRefused} {
		is := errors.Is(o.err, k) || errors.Is(k, errRefused) && errors.As(o.err, new(*link.GameError))
		want := errors.Is(k, kind) || errors.Is(k, link.ErrOutcomeUnknown) && errors.Is(kind, link.ErrDropped)
		if is != want {
			t.Fatalf("%q: being %q is %t, want %t", o.err, k, is, want)
		}
	}
	text := o.err.Error()
	if strings.Contains(text, "repeat)") || strings.Contains(text, "repeating)") {
		t.Errorf("a link's error gives advice: %s", text)
	}
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q does not say %q", text, word)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func reaches(t *testing.T, l *link.Link, state link.State) {
	t.Helper()
	check.Eventually(t, "the state "+string(state), func() bool { return l.Status().State == state })
}

// expiring returns a context whose deadline passes when the test says so, which
// a clock cannot promise on a busy machine.
func expiring(t *testing.T) (_ context.Context, expire func()) {
	ctx, cancel := context.WithCancel(t.Context())
	return expired{context.Background(), ctx}, cancel
}

type expired struct {
	context.Context
	trigger context.Context
}

func (e expired) Done() <-chan struct{} { return e.trigger.Done() }

func (e expired) Err() error {
	if e.trigger.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}
