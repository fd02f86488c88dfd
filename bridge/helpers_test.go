package bridge_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport/link"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type none = struct{}

func newBridge(t testing.TB, opts *bridge.Options) *bridge.Bridge {
	b := bridge.New("test", opts)
	t.Cleanup(func() { b.Close() })
	return b
}

func newGame(t testing.TB) *bridgetest.Game {
	return bridgetest.NewGame(t, framing.LittleEndian32, link.JSONRPC())
}

// attached returns a bridge with a fake game on a real socket.
func attached(t testing.TB, opts *bridge.Options) (*bridge.Bridge, *bridge.Game, *bridgetest.Game) {
	fake := newGame(t)
	b := newBridge(t, opts)
	return b, b.Attach("game", fake.Link(nil)), fake
}

// impatient is for a link to a game that is stopped.
var impatient = &link.Options{ConnectWait: -1, Hold: -1}

func addText(b *bridge.Bridge, tool bridge.Tool, text string) {
	bridge.Add(b, tool, func(context.Context, none) (string, error) { return text, nil })
}

// addBlocking adds a tool that says when it has begun, and ends when told to.
func addBlocking(b *bridge.Bridge, name string) (begun <-chan none, release func()) {
	started, released := make(chan none, 4096), make(chan none)
	bridge.Add(b, bridge.Tool{Name: name}, func(ctx context.Context, _ none) (string, error) {
		started <- none{}
		select {
		case <-released:
			return "released", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	})
	return started, func() { close(released) }
}

func try(t testing.TB, b *bridge.Bridge, name, args string) (string, error) {
	result, err := b.Call(t.Context(), bridge.Request{Name: name, Args: json.RawMessage(args)})
	if err != nil {
		return "", err
	}
	return result.Text, nil
}

func call(t testing.TB, b *bridge.Bridge, name, args string) string {
	t.Helper()
	text, err := try(t, b, name, args)
	if err != nil {
		t.Fatalf("%s %s: %v", name, args, err)
	}
	return text
}

func failure(t testing.TB, b *bridge.Bridge, name, args string) error {
	t.Helper()
	text, err := try(t, b, name, args)
	if err == nil {
		t.Fatalf("%s %s succeeded: %.200s", name, args, text)
	}
	return err
}

// isOnly checks that err is one kind of failure, by errors.Is and in the words
// that a model would read.
func isOnly(t testing.TB, err, want error) {
	t.Helper()
	advised := errors.As(err, new(*bridge.ResultError))
	for kind, advice := range map[error]string{link.ErrNotSent: "safe to repeat", link.ErrOutcomeUnknown: "look before repeating"} {
		wanted := errors.Is(kind, want)
		if errors.Is(err, kind) != wanted || strings.Contains(err.Error(), advice) != (wanted && advised) {
			t.Errorf("got %q, want only %q", err, want)
		}
	}
}
