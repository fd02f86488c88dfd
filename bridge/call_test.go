package bridge_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

type timed struct {
	Timeout float64 `json:"timeout,omitempty"`
}

func TestTheArgumentBeatsTheToolWhichBeatsTheOption(t *testing.T) {
	for _, c := range []struct {
		option time.Duration
		tool   bridge.Tool
		args   string
		want   time.Duration
	}{
		{0, bridge.Tool{}, "", 50 * time.Second},
		{time.Second, bridge.Tool{}, "", time.Second},
		{time.Second, bridge.Tool{Timeout: time.Minute}, "", time.Minute},
		{time.Second, bridge.Tool{Timeout: time.Minute, TimeoutArgument: "timeout"}, `{"timeout":"90.5"}`, 90500 * time.Millisecond},
		{time.Second, bridge.Tool{TimeoutUnit: time.Millisecond}, `{"timeout":250}`, 250 * time.Millisecond},
		{time.Second, bridge.Tool{TimeoutUnit: -1}, `{"timeout":250}`, time.Second},
		{time.Second, bridge.Tool{}, `{"timeout":-1}`, time.Second},
		{time.Second, bridge.Tool{}, `{"timeout":1e300}`, 24 * time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBridge(t, &bridge.Options{Timeout: c.option})
			c.tool.Name = "deadline"
			bridge.Add(b, c.tool, func(ctx context.Context, _ timed) (string, error) {
				deadline, _ := ctx.Deadline()
				return time.Until(deadline).String(), nil
			})
			check.Equal(t, call(t, b, "deadline", c.args), c.want.String())
		})
	}
}

func TestATimeoutThatIsADurationCountsAsOne(t *testing.T) {
	type args struct {
		Wait time.Duration `json:"timeout"`
	}
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, nil)
		bridge.Add(b, bridge.Tool{Name: "deadline", TimeoutArgument: "timeout"}, func(ctx context.Context, _ args) (string, error) {
			deadline, _ := ctx.Deadline()
			return time.Until(deadline).String(), nil
		})
		check.Equal(t, call(t, b, "deadline", `{"timeout":"2s"}`), "2s")
	})
}

func TestACallEndsEvenIfItsHandlerDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, stuck := newBridge(t, &bridge.Options{Timeout: time.Second}), make(chan string)
		defer close(stuck)
		bridge.Add(b, bridge.Tool{Name: "stuck"}, func(context.Context, none) (string, error) { return <-stuck, nil })

		began := time.Now()
		isOnly(t, failure(t, b, "stuck", ""), link.ErrOutcomeUnknown)
		check.Equal(t, time.Since(began), 3*time.Second)
	})
}

func TestAPanicFailsOneCall(t *testing.T) {
	b := newBridge(t, &bridge.Options{MaxCalls: 1})
	bridge.Add(b, bridge.Tool{Name: "crash"}, func(context.Context, none) (string, error) { panic("no such row") })
	addText(b, bridge.Tool{Name: "fine"}, "fine")
	client := bridgetest.Connect(t, b)

	check.Says(t, client.CallError("crash", ""), "outcome unknown", "no such row")
	check.Equal(t, client.Call("fine", ""), "fine")
}

func TestCallsAreBoundedAndStatusStillAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, nil)
		begun, release := addBlocking(b, "wait")
		b.AddStatus()
		var calls sync.WaitGroup
		for range 64 + 1024 {
			calls.Go(func() {
				_, err := try(t, b, "wait", "")
				check.Equal(t, err, nil)
			})
		}
		synctest.Wait()

		check.Equal(t, len(begun), 64)
		err := failure(t, b, "wait", "")
		isOnly(t, err, link.ErrNotSent)
		check.Says(t, err, "1088 calls")
		check.Equal(t, call(t, b, "game_status", ""), `{"games":[]}`)
		release()
		calls.Wait()
	})
}

func TestTimeInTheQueueCountsAndSuchACallNeverRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, &bridge.Options{MaxCalls: 1})
		_, release := addBlocking(b, "wait")
		bridge.Add(b, bridge.Tool{Name: "late", TimeoutArgument: "timeout"}, func(context.Context, timed) (string, error) {
			t.Error("it ran")
			return "", nil
		})
		go func() { _, _ = try(t, b, "wait", "") }()
		synctest.Wait()

		began := time.Now()
		isOnly(t, failure(t, b, "late", `{"timeout":3}`), link.ErrNotSent)
		check.Equal(t, time.Since(began), 3*time.Second)
		release()
		synctest.Wait()
	})
}

func TestToolsThatCallThemselvesAreStopped(t *testing.T) {
	b := newBridge(t, &bridge.Options{MaxCalls: 1})
	bridge.AddRaw(b, bridge.Tool{Name: "again"}, func(ctx context.Context, _ *bridge.Request) (*bridge.Result, error) {
		return b.Call(ctx, bridge.Request{Name: "again"})
	})
	check.Says(t, failure(t, b, "again", ""), "more than 8 deep")
}

func TestTheFirstMiddlewareIsOutermostAndSeesCheckedArguments(t *testing.T) {
	b := newBridge(t, nil)
	wrap := func(label string) bridge.Middleware {
		return func(next bridge.Handler) bridge.Handler {
			return func(ctx context.Context, req *bridge.Request) (*bridge.Result, error) {
				result, err := next(ctx, req)
				return &bridge.Result{Text: fmt.Sprintf("%s(%s %s %s)", label, req.Tool.Title, req.Args, result.Text)}, err
			}
		}
	}
	b.Use(wrap("a"))
	bridge.Add(b, bridge.Tool{Name: "tool", Title: "T"}, func(context.Context, timed) (string, error) { return "x", nil })
	b.Use(wrap("b"))
	check.Equal(t, call(t, b, "tool", `{"timeout":"9"}`), `a(T {"timeout":9} b(T {"timeout":9} x))`)
}

func TestShutdownLetsCallsFinishAndCloseDoesNot(t *testing.T) {
	for _, gentle := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			b := newBridge(t, nil)
			begun, release := addBlocking(b, "wait")
			ended := make(chan error)
			go func() {
				_, err := try(t, b, "wait", "")
				ended <- err
			}()
			<-begun
			if gentle {
				go func() { check.Equal(t, b.Shutdown(context.Background()), nil) }()
			} else {
				go b.Close()
			}
			synctest.Wait()

			isOnly(t, failure(t, b, "wait", ""), link.ErrNotSent)
			release()
			check.Equal(t, <-ended == nil, gentle)
		})
	}
}

func TestAGateOpensForEachClientOnceItsFirstToolSucceeds(t *testing.T) {
	b := newBridge(t, nil)
	docErr := errors.New("no manual yet")
	bridge.Add(b, bridge.Tool{Name: "doc"}, func(context.Context, none) (string, error) { return "manual", docErr })
	addText(b, bridge.Tool{Name: "run"}, "ran")
	b.Gate("doc", "run")
	as := func(client, name string) error {
		_, err := b.Call(t.Context(), bridge.Request{Name: name, Client: client})
		return err
	}

	check.Equal(t, errors.Is(as("ann", "doc"), docErr), true)
	check.Says(t, as("ann", "run"), "call doc first")
	docErr = nil
	check.Equal(t, as("ann", "doc"), nil)
	check.Equal(t, as("ann", "run"), nil)
	check.Says(t, as("bob", "run"), "call doc first")
	_, err := b.Call(t.Context(), bridge.Request{Name: "run", SkipGates: true})
	check.Equal(t, err, nil)

	for i := range 16384 {
		check.Equal(t, as(fmt.Sprint(i), "doc"), nil)
	}
	check.Says(t, as("ann", "run"), "call doc first")
}

func TestAGateThatAFilterWouldKeepShutIsAMistake(t *testing.T) {
	b := newBridge(t, &bridge.Options{Tools: []string{"run"}})
	addText(b, bridge.Tool{Name: "doc"}, "")
	addText(b, bridge.Tool{Name: "run"}, "")
	b.Gate("doc", "run")
	check.Says(t, b.Err(), "run needs a call of doc")
}

func TestSeveralGamesAreNamedAndNeverGuessed(t *testing.T) {
	fakes := map[string]*bridgetest.Game{}
	addrs := map[string]string{}
	for _, name := range []string{"host", "guest"} {
		fake := newGame(t)
		fake.Reply("who", `"`+name+`"`)
		fakes[fake.Addr()], addrs[name] = fake, fake.Addr()
	}
	b := newBridge(t, nil)
	game := b.AttachEach(addrs, func(addr string) bridge.Caller { return fakes[addr].Link(nil) })
	bridge.Forward[timed](b, game, bridge.Tool{Name: "who"})
	addText(b, bridge.Tool{Name: "doc"}, "needs no game")
	b.AddStatus()
	b.AddBatch()
	client := bridgetest.Connect(t, b)

	check.Says(t, client.CallError("who", ""), "not sent", "guest, host")
	check.Says(t, client.CallError("who", `{"game":"third"}`), "guest", "host")
	check.Equal(t, client.Call("who", `{"game":"guest","timeout":30}`), "guest")
	check.Equal(t, fakes[addrs["guest"]].Wait(1).Params, `{"timeout":30}`)
	check.Equal(t, fakes[addrs["host"]].Connections(), 0)
	check.Equal(t, client.Call("doc", ""), "needs no game")
	check.Says(t, client.Call("batch", `{"game":"host","calls":[{"tool":"who"},{"tool":"who","arguments":{"game":"guest"}}]}`),
		`"result":"host"},{"tool":"who","status":"ok","result":"guest"`)
	check.Says(t, client.Call("game_status", ""), addrs["host"], addrs["guest"])
}

func TestOneInstanceNeedsNoGameArgument(t *testing.T) {
	b := newBridge(t, nil)
	game := b.AttachEach(map[string]string{"only": "here"}, func(addr string) bridge.Caller {
		return bridge.CallerFunc(func(context.Context, link.Request) (json.RawMessage, error) { return []byte(`"` + addr + `"`), nil })
	})
	bridge.Forward[none](b, game, bridge.Tool{Name: "where"})
	check.Equal(t, call(t, b, "where", ""), "here")
	check.Says(t, failure(t, b, "where", `{"game":"only"}`), "game")
}

func TestStatusTellsNotRunningFromNotAnsweringAndSendsNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a deadline")
	}
	fake, b := newGame(t), newBridge(t, nil)
	bridge.Forward[timed](b, b.Attach("game", fake.Link(impatient)), bridge.Tool{Name: "look", TimeoutArgument: "timeout"})
	b.AddStatus()
	check.Says(t, call(t, b, "game_status", ""), `"state":"not contacted yet"`, fake.Addr())
	check.Equal(t, fake.Connections(), 0)

	fake.Stop()
	isOnly(t, failure(t, b, "look", ""), link.ErrNotSent)
	check.Says(t, call(t, b, "game_status", ""), `"state":"not running"`, `"last_error"`)

	fake.Start()
	fake.Reply("look", `1`)
	call(t, b, "look", "")
	check.Says(t, call(t, b, "game_status", ""), `"state":"connected"`, `"last_reply"`)

	fake.Inject("look", bridgetest.Stall, bridgetest.Stall)
	go func() { _, _ = try(t, b, "look", "") }()
	fake.Wait(2)
	isOnly(t, failure(t, b, "look", `{"timeout":1}`), link.ErrOutcomeUnknown)
	check.Says(t, call(t, b, "game_status", ""), `"state":"connected, not answering"`, `"calls_in_flight":1`)
	check.Equal(t, len(fake.Received()), 3)
}

func TestALoopRunsCallsOnlyWhenDrained(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, loop, ran := newBridge(t, nil), bridge.NewLoop(), 0
		b.Use(loop.Middleware)
		bridge.Add(b, bridge.Tool{Name: "work"}, func(context.Context, timed) (int, error) {
			time.Sleep(3 * time.Millisecond)
			ran++
			return ran, nil
		})
		bridge.AddRaw(b, bridge.Tool{Name: "nested"}, func(ctx context.Context, _ *bridge.Request) (*bridge.Result, error) {
			return b.Call(ctx, bridge.Request{Name: "work"})
		})
		bridge.Add(b, bridge.Tool{Name: "crash"}, func(context.Context, none) (int, error) { panic("on the loop") })
		b.AddStatus()

		isOnly(t, failure(t, b, "work", `{"timeout":1}`), link.ErrNotSent)
		call(t, b, "game_status", "")
		check.Equal(t, loop.Drain(time.Second), 0)

		results := make(chan string, 4)
		for _, name := range []string{"work", "nested", "work", "crash"} {
			go func() {
				text, err := try(t, b, name, "")
				results <- fmt.Sprint(text, err)
			}()
			synctest.Wait()
		}
		check.Equal(t, loop.Drain(5*time.Millisecond), 2)
		check.Equal(t, loop.Drain(0), 1)
		check.Equal(t, loop.Drain(time.Second), 1)
		check.Says(t, strings.Join([]string{<-results, <-results, <-results, <-results}, " "), "1<nil>", "2<nil>", "3<nil>", "on the loop")
	})
}

func TestMiddlewareCanChooseTheGame(t *testing.T) {
	b := newBridge(t, nil)
	game := b.AttachEach(map[string]string{"host": `"host"`, "guest": `"guest"`}, func(addr string) bridge.Caller {
		return answering(map[string]string{"who": addr})
	})
	bridge.Forward[none](b, game, bridge.Tool{Name: "who"})
	b.Use(func(next bridge.Handler) bridge.Handler {
		return func(ctx context.Context, req *bridge.Request) (*bridge.Result, error) {
			req.Game = "guest"
			return next(ctx, req)
		}
	})
	check.Equal(t, call(t, b, "who", `{"game":"host"}`), "guest")
}
