package bridge_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

func TestACallSharesItsParentsSlotOnlyWhileThatRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, &bridge.Options{MaxCalls: 1})
		begun, release := addBlocking(b, "job")
		addText(b, bridge.Tool{Name: "hi"}, "hello")
		var jobs sync.WaitGroup
		bridge.Add(b, bridge.Tool{Name: "start"}, func(ctx context.Context, _ none) (*bridge.Result, error) {
			for range 4 {
				jobs.Go(func() {
					time.Sleep(time.Second)
					_, _ = b.Call(context.WithoutCancel(ctx), bridge.Request{Name: "job"})
				})
			}
			return b.Call(ctx, bridge.Request{Name: "hi"})
		})
		check.Equal(t, call(t, b, "start", ""), "hello")
		time.Sleep(2 * time.Second)
		check.Equal(t, len(begun), 1)
		release()
		jobs.Wait()
		check.Equal(t, len(begun), 4)
	})
}

func TestRightsStayInTheirBridgeAndEndWithTheirCall(t *testing.T) {
	gated := func() *bridge.Bridge {
		b := newBridge(t, &bridge.Options{MaxResultBytes: 1000})
		addText(b, bridge.Tool{Name: "doc"}, strings.Repeat("x", 2000))
		addText(b, bridge.Tool{Name: "run"}, "")
		b.Gate("doc", "run")
		b.AddReadResult()
		return b
	}
	first, second := gated(), gated()
	var kept context.Context
	bridge.Add(first, bridge.Tool{Name: "reach"}, func(ctx context.Context, _ none) (string, error) {
		kept = context.WithoutCancel(ctx)
		_, own := first.Call(ctx, bridge.Request{Name: "run"})
		_, other := second.Call(ctx, bridge.Request{Name: "run"})
		doc, _ := second.Call(ctx, bridge.Request{Name: "doc"})
		return fmt.Sprint(own, other, len(doc.Text) <= 1000), nil
	})
	result, _ := first.Call(t.Context(), bridge.Request{Name: "reach", SkipGates: true})
	check.Says(t, result.Text, "<nil> run was not run", "true")
	_, err := first.Call(kept, bridge.Request{Name: "run"})
	check.Says(t, err, "call doc first")
}

func TestAJobBegunOnTheLoopWaitsForTheLoopOnceItsHandlerHasReturned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, loop, ran := newBridge(t, nil), bridge.NewLoop(), 0
		b.Use(loop.Middleware)
		bridge.Add(b, bridge.Tool{Name: "work"}, func(context.Context, none) (int, error) { ran++; return ran, nil })
		bridge.Add(b, bridge.Tool{Name: "start"}, func(ctx context.Context, _ none) (string, error) {
			time.AfterFunc(time.Second, func() { _, _ = b.Call(context.WithoutCancel(ctx), bridge.Request{Name: "work"}) })
			return "", nil
		})
		go func() { _, _ = try(t, b, "start", "") }()
		synctest.Wait()
		loop.Drain(0)
		time.Sleep(2 * time.Second)
		check.Equal(t, ran, 0)
		check.Equal(t, loop.Drain(0)+ran, 2)
	})
}

func TestWaitsHaveABoundOfTheirOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, nil)
		b.AddEvents(b.Attach("game", new(talker)))
		addText(b, bridge.Tool{Name: "hi"}, "hello")
		refused := make(chan error, 2000)
		wait := func(client string, n int) int {
			for range n {
				go func() {
					if _, err := b.Call(t.Context(), bridge.Request{Name: "game_events", Client: client, Args: []byte(`{"wait":3600}`)}); err != nil {
						refused <- err
					}
				}()
			}
			synctest.Wait()
			return len(refused)
		}
		check.Equal(t, wait("greedy", 1088), 1088-128)
		check.Equal(t, wait("a", 128)+wait("b", 128)+wait("c", 128), 3*(1088-128))
		check.Equal(t, wait("d", 1), 1088-127)
		check.Equal(t, call(t, b, "hi", ""), "hello")
		check.Says(t, <-refused, "not sent", "128 for a client")
	})
}

// slowly takes a second to be checked.
type slowly struct{}

func (*slowly) UnmarshalJSON([]byte) error {
	time.Sleep(time.Second)
	return nil
}

func TestTheDeadlineCoversCheckingTheArguments(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, &bridge.Options{Timeout: time.Second / 2})
		game := b.Attach("game", bridge.CallerFunc(func(context.Context, link.Request) (json.RawMessage, error) {
			t.Error("it was sent")
			return nil, nil
		}))
		bridge.Forward[struct{ Arg slowly }](b, game, bridge.Tool{Name: "write"})
		isOnly(t, failure(t, b, "write", `{"Arg":1}`), link.ErrNotSent)
	})
}

// deadlines is a game that lists tools, and otherwise says how long it has.
func deadlines(tools string) bridge.CallerFunc {
	return func(ctx context.Context, req link.Request) (json.RawMessage, error) {
		if deadline, _ := ctx.Deadline(); req.Method != "list" {
			return json.Marshal(time.Until(deadline).String())
		}
		return announcing(tools)(ctx, req)
	}
}

func TestAGameThatIsPassedATimeoutHasTimeToAnswerInItsOwnUnit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, listing := newBridge(t, nil), catalog
		game := b.Attach("game", deadlines(`{"name":"stated","inputSchema":{"properties":{"patience":{"type":"number"}}}},
			{"name":"named","inputSchema":{"properties":{"timeoutMs":{"type":"number"}}}},
			{"name":"described","inputSchema":{"properties":{"timeout":{"type":"number","description":"In ms."}}}}`))
		listing.Read = func(item json.RawMessage) (tool bridge.GameTool, err error) {
			if err = json.Unmarshal(item, &tool); tool.Name == "stated" {
				tool.Timeout, tool.TimeoutArgument, tool.TimeoutUnit = time.Hour, "patience", time.Minute
			}
			return tool, err
		}
		bridge.Announce(b, game, listing)
		bridge.Forward[timed](b, game, bridge.Tool{Name: "walk", TimeoutArgument: "timeout"})
		bridge.Forward[timed](b, game, bridge.Tool{Name: "strict", TimeoutMargin: -1})
		for _, c := range [][3]string{
			{"walk", `{"timeout":1}`, "2s"}, {"strict", `{"timeout":1}`, "1s"}, {"stated", "", "1h0m0s"}, {"stated", `{"patience":2}`, "2m1s"},
			{"named", `{"timeoutMs":120000}`, "2m1s"}, {"described", `{"timeout":60000}`, "1m1s"},
		} {
			check.Equal(t, c[0]+call(t, b, c[0], c[1]), c[0]+c[2])
		}
	})
}

func TestNumbersSurviveTheirGoTypes(t *testing.T) {
	type purse struct{ Gold big.Int }
	b, game, fake := attached(t, nil)
	fake.Reply("count", `15.0`)
	bridge.Add(b, bridge.Tool{Name: "purse"}, func(ctx context.Context, _ none) (any, error) {
		n, err := bridge.Call[int64](ctx, game, "count", purse{*big.NewInt(7)})
		return purse{*big.NewInt(n)}, err
	})
	check.Equal(t, call(t, b, "purse", ""), `{"Gold":15}`)
	check.Equal(t, fake.Wait(1).Params, `{"Gold":7}`)
}
