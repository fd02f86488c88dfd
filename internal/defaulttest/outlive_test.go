package defaulttest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

func TestAnIdempotentWriteIsNotResent(t *testing.T) {
	fake, b := newGame(t), newBridge(t, nil)
	fake.Reply("set", "null")
	fake.Inject("set", bridgetest.DropAfter)
	bridge.Forward[none](b, b.Attach("game", fake.Link(nil)), bridge.Tool{Name: "set", Idempotent: true})
	check.Says(t, call(t, b, "set", ""), "error: outcome unknown")
	check.Equal(t, fake.Runs("set"), 1)
}

func TestNoCallMeantForAChildRunsInItsSuccessor(t *testing.T) {
	b := newBridge(t, nil)
	child := &transport.Process{Command: []string{os.Args[0]}, Env: []string{"PLAY=go"}, Framing: framing.Lines}
	game := b.Attach("game", link.New(child, link.Format{MethodKey: "do"}, nil))
	bridge.Forward[none](b, game, bridge.Tool{Name: "play"})
	bridge.Forward[none](b, game, bridge.Tool{Name: "best_move", Method: "crash", ReadOnly: true})
	b.AddBatch()
	client := bridgetest.Connect(t, b)

	check.Equal(t, client.Call("play", ""), `{"stones":1}`)
	report := client.CallError("batch", `{"continue_on_error":true,"calls":[{"tool":"best_move"},{"tool":"play"}]}`)
	check.Says(t, report, "outcome unknown", "not sent")
	check.Omits(t, report, `"ok"`)
	check.Equal(t, client.Call("play", ""), `{"stones":1}`) // it has been told

	_, _ = game.Call(t.Context(), link.Request{Method: "crash"}) // as if it died while idle
	check.Says(t, everything(t, client, "play"), "not sent (safe to repeat)", "its state is gone")
	check.Equal(t, client.Call("play", ""), `{"stones":1}`)
}

func TestAJobThatARestartEndedIsNoSuccess(t *testing.T) {
	fake := newGame(t)
	fake.Reply("bake", `{"state":"busy"}`)
	fake.Reply("status", `{"state":"idle"}`)
	fake.Inject("status", bridgetest.DropBefore)
	b := setUp(t, appOf(t, `game: {address: "127.0.0.1:"}
tools: {bake: {poll: {method: status, while: {path: state, value: busy}}}}`), fake.Env())
	check.Says(t, call(t, b, "bake", ""), "error: outcome unknown", "restarted", `{"state":"idle"}`)
	check.Equal(t, call(t, b, "bake", ""), `{"state":"idle"}`)
}

func TestAFailureAfterAWriteSaysThatPartOfTheCallRan(t *testing.T) {
	failures := map[string]error{
		"refused": &link.GameError{Message: "no room"},
		"unsent":  &link.Failure{Kind: link.ErrNotSent, Cause: errors.New("no room")},
		"judged":  nil,
	}
	b := newBridge(t, nil)
	game := b.Attach("game", bridge.CallerFunc(func(_ context.Context, req link.Request) (json.RawMessage, error) {
		return nil, failures[req.Method]
	}))
	for second := range failures {
		for _, wrap := range []string{"w", "v"} {
			bridge.Add(b, bridge.Tool{Name: second + wrap}, func(ctx context.Context, _ none) (string, error) {
				_, _ = game.Call(ctx, link.Request{Method: "pay"})
				_, err := game.Call(ctx, link.Request{Method: second})
				return "", fmt.Errorf("delivering: %"+wrap, errors.Join(err, errors.New("it is late")))
			})
			text := call(t, b, second+wrap, "")
			check.Says(t, text, "art of the call", "delivering")
			check.Omits(t, text, "safe to repeat")
		}
	}
	bridge.Forward[none](b, game, bridge.Tool{Name: "refused"})
	check.Equal(t, call(t, b, "refused", ""), "error: the game refused: no room")
}

func TestAFailedStepDoesNotHideTheWriteBeforeIt(t *testing.T) {
	other := newBridge(t, nil)
	bridge.Add(other, bridge.Tool{Name: "state"}, func(context.Context, none) (string, error) { return "", link.ErrNotSent })
	b, _ := inWorld(t, `{}`)
	for name, step := range map[string]struct {
		on   *bridge.Bridge
		args string
	}{"elsewhere": {other, `{}`}, "mistyped": {b, `{"x":1}`}} {
		bridge.Add(b, bridge.Tool{Name: name}, func(ctx context.Context, _ none) (*bridge.Result, error) {
			_, _ = b.Call(ctx, bridge.Request{Name: "act"})
			return step.on.Call(ctx, bridge.Request{Name: "state", Args: []byte(step.args)})
		})
		check.Says(t, call(t, b, name, ""), "error: outcome unknown", "part of the call reached the game")
	}
}
