package link_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

func hello(ctx context.Context, s *link.Session) error {
	_, err := s.Call(ctx, link.Request{Method: "hello"})
	return err
}

func ping(ctx context.Context, s *link.Session) error { return s.Send(ctx, []byte(`{"type":"ping"}`)) }

func TestTheHandshakeComesFirstOnEveryConnection(t *testing.T) {
	eachMatching(t, func(t *testing.T, game *bridgetest.Game) {
		game.Reply("hello", "1")
		l := game.Link(&link.Options{Handshake: hello, DialTimeout: time.Minute})
		echo(t.Context(), l, "1").is(t, "1")
		game.Stop()
		reaches(t, l, link.StateDown)
		held := begin(t.Context(), l, "2")
		game.Start()
		held().is(t, "2")
		var got string
		for _, r := range game.Received() {
			got += fmt.Sprint(r.Method, r.Conn, " ")
		}
		equal(t, "messages", got, "hello1 echo1 hello2 echo2 ")
	})
}

func TestARefusedHandshakeFailsCallsAsNotSentUntilItIsAccepted(t *testing.T) {
	for name, newLink := range map[string]constructor{"New": link.New, "PerCall": link.PerCall} {
		t.Run(name, func(t *testing.T) {
			game := newGame(t, link.JSONRPC())
			game.Refuse("hello", "401", "wrong token")
			l := closing(t, newLink(game.Transport(), link.JSONRPC(), &link.Options{Handshake: hello, ConnectWait: time.Hour}))
			o := echo(t.Context(), l, "1")
			o.fails(t, link.ErrNotSent, "handshake failed", "wrong token")
			equal(t, "rejected", errors.Is(o.err, transport.ErrRejected), true)
			equal(t, "state", l.Status().State, link.StateRejected)

			game.Reply("hello", "1")
			reconnect := func() bool { return l.Connect(t.Context()) == nil }
			check.Eventually(t, "a connection", reconnect)
			echo(t.Context(), l, "2").is(t, "2")
			equal(t, "runs", game.Runs("echo"), 1)
		})
	}
}

func TestAHandshakeThatIsCutOffIsNoRejection(t *testing.T) {
	game := newGame(t, link.JSONRPC())
	game.HandleRaw(func(*bridgetest.Request) []string {
		game.Drop()
		return nil
	})
	o := echo(t.Context(), game.Link(&link.Options{Handshake: hello, ConnectWait: -1}), "1")
	o.fails(t, link.ErrNotSent, "handshake failed")
	equal(t, "rejected", errors.Is(o.err, transport.ErrRejected), false)
}

func TestAnAckBetweenARequestAndItsReplyIsNotTheReply(t *testing.T) {
	game := newGame(t, statusFormat)
	game.Inject("echo", bridgetest.Stall)
	game.HandleRaw(func(*bridgetest.Request) []string { return nil })
	// Once the call has arrived, the game acknowledges a ping and then replies.
	l := game.Link(&link.Options{HeartbeatEvery: 5 * time.Millisecond, Heartbeat: func(_ context.Context, s *link.Session) error {
		return ping(t.Context(), s)
	}})
	wait := begin(t.Context(), l, "1")
	n := 1
	for game.Wait(n).Method != "echo" {
		n++
	}
	equal(t, "the message during the call", game.Wait(n+1).Method, "ping")
	game.Send(`{"type":"ack"}`)
	game.Send(`{"result":"late"}`)
	wait().is(t, `"late"`)
}

func TestAnUnansweredHeartbeatDropsOnlyAnIdleConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		game := new(pipedGame)
		game.silent.Store(true)
		l := closing(t, link.New(game, echoFormat, &link.Options{Heartbeat: hello}))
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Second)
		defer cancel()
		echo(ctx, l, "1").fails(t, link.ErrOutcomeUnknown, "not answering")
		equal(t, "dials while a call waited", game.dials.Load(), 1)

		game.silent.Store(false)
		takes(t, 10*time.Second, func() { <-l.NextConnect() })
		equal(t, "the cause is kept", strings.Contains(l.Status().LastError.Error(), "heartbeat"), true)
		time.Sleep(time.Hour)
		equal(t, "dials once it answers", game.dials.Load(), 2)
	})
}

func TestMaxSilenceDropsOnlyASilentConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		game := new(pipedGame)
		l := closing(t, link.New(game, echoFormat, &link.Options{Heartbeat: ping, MaxSilence: 25 * time.Second}))
		equal(t, "connecting", l.Connect(t.Context()), nil)
		time.Sleep(time.Hour)
		equal(t, "dials while pings are answered", game.dials.Load(), 1)

		game.silent.Store(true)
		(*game.conn.Load()).Close()
		<-l.NextConnect()
		takes(t, 25*time.Second, func() { echo(t.Context(), l, "1").fails(t, link.ErrDropped, "sent nothing for 25s") })
	})
}

func TestASlowCallerSeesTheLatestProgressAndDelaysNobody(t *testing.T) {
	game := newGame(t, link.JSONRPC())
	game.Inject("echo", bridgetest.Late)
	l := game.Link(nil)
	reports, done := make(chan link.Progress), make(chan outcome)
	go func() {
		result, err := l.Call(t.Context(), link.Request{Method: "echo", Progress: func(p link.Progress) {
			reports <- p
			<-reports
		}})
		done <- outcome{string(result), err}
	}()
	r := game.Wait(1)
	r.Progress(link.Progress{Done: 1, Total: 9, Message: "baking"})
	equal(t, "the first report", <-reports, link.Progress{Done: 1, Total: 9, Message: "baking"})
	for i := range 10 {
		r.Progress(link.Progress{Done: float64(i)})
	}
	game.Send(`{"method":"$/progress","params":{"id":"another","progress":99}}`)
	game.Release()
	echo(t.Context(), l, "2").is(t, "2")

	reports <- link.Progress{}
	equal(t, "the next report", <-reports, link.Progress{Done: 9})
	reports <- link.Progress{}
	(<-done).is(t, "{}")
}

func TestAnAnsweredCallGivesUpItsTurnThoughItsCallerIsBusy(t *testing.T) {
	game := newGame(t, link.JSONRPC())
	game.Inject("echo", bridgetest.Late)
	l := game.Link(&link.Options{MaxInFlight: 1})
	busy, done := make(chan struct{}), make(chan outcome)
	go func() {
		result, err := l.Call(t.Context(), link.Request{Method: "echo", Progress: func(link.Progress) { <-busy; <-busy }})
		done <- outcome{string(result), err}
	}()
	game.Wait(1).Progress(link.Progress{Done: 1})
	busy <- struct{}{}
	game.Release()
	echo(t.Context(), l, "2").is(t, "2")
	close(busy)
	(<-done).is(t, "{}")
}

func TestLockstepStaysInStepIfAProgressCallbackPanics(t *testing.T) {
	format := statusFormat
	format.ProgressEvent = "progress"
	game := newGame(t, format)
	game.HandleRaw(func(*bridgetest.Request) []string { return []string{`{"event":"progress"}`} })
	l := game.Link(nil)
	func() {
		defer func() { equal(t, "the panic", recover(), "boom") }()
		_, _ = l.Call(t.Context(), link.Request{Method: "bake", Progress: func(link.Progress) { panic("boom") }})
	}()
	echo(t.Context(), l, "2").is(t, "2")
	equal(t, "the next call's connection", game.Wait(2).Conn, 2)
}
