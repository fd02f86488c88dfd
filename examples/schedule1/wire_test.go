package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"

	"github.com/gamebridge/gamebridge/examples/schedule1/sim"
)

const shortPause = 20 * time.Millisecond

var (
	eager = pace{overdue: 5 * time.Millisecond, every: 5 * time.Millisecond, limit: 10000}
	never = pace{}
)

func dial(t testing.TB, addr string, p pace) *link.Link {
	l := newLink(addr, p, link.Options{ConnectWait: 30 * time.Second})
	t.Cleanup(func() { l.Close() })
	return l
}

func request(method, params string) link.Request {
	return link.Request{Method: method, Params: json.RawMessage(params)}
}

// echo makes a call whose reply repeats word, and checks that it does.
func echo(t testing.TB, l *link.Link, word string) {
	t.Helper()
	reply, err := l.Call(t.Context(), request("get_vehicle", `{"vehicle_id":"`+word+`"}`))
	if got := gjson.GetBytes(reply, "vehicle_id").Str; err != nil || got != word {
		t.Errorf("asked for %q and got %s, %v", word, reply, err)
	}
}

// fakeMod answers each request with the frames that answer makes of its id.
func fakeMod(t testing.TB, answer func(id, params string) []string) *bridgetest.Game {
	game := bridgetest.NewGame(t, framing.LittleEndian32, link.Format{})
	game.HandleRaw(func(r *bridgetest.Request) []string {
		if !gjson.Get(r.Frame, "method").Exists() {
			return nil
		}
		return answer(gjson.Get(r.Frame, "id").Raw, gjson.Get(r.Frame, "params").Raw)
	})
	return game
}

func reply(id, result string) string { return `{"id":` + id + `,"result":` + result + `}` }

func heartbeat(id string) string {
	return reply(id, `{"type":"server_heartbeat","status":"alive","timestamp":1}`)
}

// stallFirst holds the game thread on the first request until release is closed.
func stallFirst() (opts sim.Options, reached, release chan struct{}) {
	reached, release = make(chan struct{}), make(chan struct{})
	var once sync.Once
	return sim.Options{Pause: shortPause, BeforeMethod: func(ctx context.Context, _ sim.Request) {
		once.Do(func() { close(reached) })
		select {
		case <-release:
		case <-ctx.Done():
		}
	}}, reached, release
}

func TestEachRequestRunsOnceAndNothingElseIsAsked(t *testing.T) {
	var runs atomic.Int32
	mod := startSim(t, sim.Options{Pause: shortPause, HeartbeatEvery: 7 * time.Millisecond,
		BeforeMethod: func(context.Context, sim.Request) { runs.Add(1) }})
	l := dial(t, mod.Addr(), eager)
	var calls sync.WaitGroup
	for i := range 8 {
		calls.Go(func() {
			if _, err := l.Call(t.Context(), request("no_such_method", "")); !errors.As(err, new(*link.GameError)) {
				t.Errorf("got %v, want a refusal", err)
			}
			echo(t, l, fmt.Sprint("car", i))
		})
	}
	calls.Wait()
	if runs.Load() != 16 {
		t.Errorf("16 calls made %d requests", runs.Load())
	}
}

func TestTheAcknowledgmentLeavesWithItsRequest(t *testing.T) {
	game := fakeMod(t, func(string, string) []string { return nil })
	go dial(t, game.Addr(), never).Call(t.Context(), request("get_player", "")) //nolint:errcheck // it is never answered
	id := gjson.Get(game.Wait(1).Frame, "id").Raw
	got := []string{game.Wait(1).Frame, game.Wait(2).Frame}
	if want := []string{`{"id":` + id + `,"method":"get_player","params":{}}`, `{"id":` + id + `,"status":"received"}`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAReplyThatMissesThePauseIsPokedOut(t *testing.T) {
	opts, reached, release := stallFirst()
	mod := startSim(t, opts)
	go func() {
		defer close(release)
		<-reached
		for !mod.Locked() && t.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
	}()
	l := dial(t, mod.Addr(), pace{overdue: 5 * shortPause, every: shortPause, limit: 10000})
	echo(t, l, "slow")
	echo(t, l, "next")
}

func TestAnAbandonedCallLeavesTheWireInStep(t *testing.T) {
	opts, reached, release := stallFirst()
	l := dial(t, startSim(t, opts).Addr(), eager)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-reached; cancel() }()
	if _, err := l.Call(ctx, request("get_vehicle", `{"vehicle_id":"late"}`)); !errors.Is(err, link.ErrOutcomeUnknown) {
		t.Fatalf("got %v, want an unknown outcome", err)
	}
	close(release)
	echo(t, l, "second")
	echo(t, l, "third")
}

func TestClosingFreesTheModWithoutWaitingForItsHeartbeat(t *testing.T) {
	mod := startSim(t, sim.Options{Pause: shortPause, HeartbeatEvery: time.Hour})
	l := dial(t, mod.Addr(), eager)
	echo(t, l, "first")
	eventually(t, "the mod waits for a frame", mod.Locked)
	l.Close()
	eventually(t, "the mod is free", func() bool { return !mod.Occupied() })
}

func TestHeartbeatsAndComplaintsAreNeverResults(t *testing.T) {
	game := fakeMod(t, func(id, params string) []string {
		return []string{heartbeat(id), heartbeat(id), `{"id":0,"error":{"code":-32700,"message":"Invalid JSON"}}`, reply(id, params)}
	})
	l := dial(t, game.Addr(), never)
	echo(t, l, "one")
	echo(t, l, "two")
}

func TestStaleRepliesAreDiscardedAndNotAcknowledged(t *testing.T) {
	var mu sync.Mutex
	stale := []string{reply("1", `{"vehicle_id":"for another client"}`)}
	game := fakeMod(t, func(id, params string) []string {
		mu.Lock()
		defer mu.Unlock()
		stale = append(stale, reply(id, params)) // every earlier reply comes again first
		return slices.Clone(stale)
	})
	l := dial(t, game.Addr(), never)
	echo(t, l, "at first")
	game.Wait(2)
	reconnected := l.NextConnect()
	game.Drop()
	<-reconnected
	echo(t, l, "after a reconnect")
	game.Wait(4)
	l.Close()
	echo(t, dial(t, game.Addr(), never), "after a restart")
	game.Wait(6)
	for i, r := range game.Received() {
		if isRequest := gjson.Get(r.Frame, "method").Exists(); isRequest != (i%2 == 0) {
			t.Errorf("frame %d is out of step: %s", i+1, r.Frame)
		}
	}
}

// A script is a connection that receives one message for ever, and counts pokes.
type script struct {
	message string
	pokes   atomic.Int32
}

var _ transport.Conn = (*script)(nil)

func (s *script) Receive() ([]byte, error) { return []byte(s.message), nil }
func (s *script) Close() error             { return nil }
func (s *script) Send(msg []byte) error {
	if len(msg) == 0 {
		s.pokes.Add(1)
	}
	return nil
}

func TestPokingStopsOnlyForTheReplyOrAtItsLimit(t *testing.T) {
	for _, tt := range []struct {
		name, message string
		want          int32
	}{
		{"the reply", reply("7", `{"text":"`+strings.Repeat("x", 1000)+`"}`), 2},
		{"a refusal", `{"id":7,"error":{"code":-32000}}`, 2},
		{"a heartbeat with the same id", heartbeat("7"), 600},
		{"a stale reply", reply("77", "{}"), 600},
	} {
		synctest.Test(t, func(t *testing.T) {
			conn := &script{message: tt.message}
			k := newPoker(conn, modPace)
			must(t, k.Send([]byte(`{"id":7,"method":"get_player","params":{}}`)))
			time.Sleep(13500 * time.Millisecond)
			_, err := k.Receive()
			must(t, err)
			time.Sleep(time.Hour)
			if got := conn.pokes.Load(); got != tt.want {
				t.Errorf("%s: %d pokes, want %d", tt.name, got, tt.want)
			}
		})
	}
}

func TestWhatTheModCannotParseIsNotSent(t *testing.T) {
	l := dial(t, startSim(t, sim.Options{}).Addr(), never)
	nested := func(levels int) string {
		return `{"v":` + strings.Repeat("[", levels-2) + strings.Repeat("]", levels-2) + `,"w":[]}`
	}
	for params, want := range map[string]string{
		nested(33): "nested 31 levels",
		`{"v":"` + strings.Repeat("x", maxRequestBytes) + `"}`: "send less",
	} {
		if _, err := l.Call(t.Context(), request("get_player", params)); !errors.Is(err, link.ErrNotSent) {
			t.Errorf("got %v, want it not sent", err)
		} else {
			contains(t, err.Error(), want)
		}
	}
	_, err := l.Call(t.Context(), request("get_player", nested(32)))
	must(t, err)
	echo(t, l, strings.Repeat("[{", 50))
}

func TestLargeRepliesAndRefusalsArriveWhole(t *testing.T) {
	big := strings.Repeat("x", 1<<20)
	game := fakeMod(t, func(id, params string) []string {
		if params == "{}" {
			return []string{`{"id":` + id + `,"error":{"code":-32000,"message":"no","data":"` + big + `"}}`}
		}
		return []string{reply(id, params)}
	})
	l := dial(t, game.Addr(), never)
	echo(t, l, big)
	var refusal *link.GameError
	if _, err := l.Call(t.Context(), request("get_player", "")); !errors.As(err, &refusal) || string(refusal.Data) != `"`+big+`"` {
		t.Errorf("got %.100v, want a refusal with all its data", err)
	}
}

func TestSuccessFalseIsAFailureInAReplyOfAnySize(t *testing.T) {
	for _, size := range []int{0, 1 << 20} {
		msg, err := newEnvelope().Decode([]byte(`{"id":1,"result":{"log":"` + strings.Repeat("x", size) + `","success":false},"error":null}`))
		if err != nil || msg.Err == nil {
			t.Errorf("with %d bytes: it passed for a success (%v)", size, err)
		}
	}
}
