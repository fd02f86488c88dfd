package link_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

func TestDataArrivesAsItWas(t *testing.T) {
	eachMatching(t, func(t *testing.T, game *bridgetest.Game) {
		const data = `{"id":9007199254740993,"big":123456789012345678901234567890,"f":1.0,"s":"<世界>\u0000"}`
		game.Inject("echo", bridgetest.Split)
		echo(t.Context(), game.Link(nil), data).is(t, data)
	})
}

func TestConcurrentCallsEachGetTheirOwnReply(t *testing.T) {
	eachMatching(t, func(t *testing.T, game *bridgetest.Game) {
		l := game.Link(nil)
		var calls []func() outcome
		for i := range 400 {
			calls = append(calls, begin(t.Context(), l, strconv.Itoa(i)))
		}
		for i, wait := range calls {
			wait().is(t, strconv.Itoa(i))
		}
		equal(t, "connections", game.Connections(), 1)
	})
}

func TestAnIDMatchesHoweverTheGamePrintsIt(t *testing.T) {
	for name, reprint := range map[string]func(float64) string{
		"with a fraction":   func(id float64) string { return fmt.Sprintf("%.1f", id) },
		"with an exponent":  func(id float64) string { return strconv.FormatFloat(id, 'E', -1, 64) },
		"as a string":       func(id float64) string { return fmt.Sprintf(`"%.0f"`, id) },
		"as a 32-bit float": func(id float64) string { return fmt.Sprintf("%f", float32(id)) },
	} {
		t.Run(name, func(t *testing.T) {
			game := newGame(t, link.JSONRPC())
			game.HandleRaw(func(r *bridgetest.Request) []string {
				id, _ := strconv.ParseFloat(r.ID, 64)
				return []string{`{"id":` + r.ID + `.5,"result":"near"}`, `{"id":` + reprint(id) + `,"result":1}`}
			})
			call(t.Context(), game.Link(nil), "go", "").is(t, "1")
		})
	}
}

func TestLateStrayAndDuplicateRepliesAnswerNoOtherCall(t *testing.T) {
	game := newGame(t, link.JSONRPC())
	game.Inject("echo", bridgetest.Late, bridgetest.Twice, bridgetest.Late)
	l := game.Link(nil)
	ctx, expire := expiring(t)
	first := begin(ctx, l, "1")
	game.Wait(1)
	expire()
	first().fails(t, link.ErrOutcomeUnknown)
	echo(t.Context(), l, "2").is(t, "2")

	third := begin(t.Context(), l, "3")
	game.Wait(3)
	game.Send(`{"id":"stray","result":0}`)
	game.Send(`{"result":0}`)
	game.Release()
	third().is(t, "3")
	equal(t, "connections", game.Connections(), 1)
}

func TestAFailedCallIsNeverResentAndTheNextOneWorks(t *testing.T) {
	for name, tt := range map[string]struct {
		fault bridgetest.Fault
		kind  error
		words string
	}{
		"a drop before acting": {bridgetest.DropBefore, link.ErrDropped, "the game closed the connection"},
		"a drop after acting":  {bridgetest.DropAfter, link.ErrDropped, "the game closed the connection"},
		"garbage":              {bridgetest.Garbage, link.ErrOutcomeUnknown, "{garbage}"},
	} {
		t.Run(name, func(t *testing.T) {
			eachMatching(t, func(t *testing.T, game *bridgetest.Game) {
				game.Inject("echo", tt.fault)
				l := game.Link(nil)
				echo(t.Context(), l, "1").fails(t, tt.kind, tt.words)
				echo(t.Context(), l, "2").is(t, "2")
				equal(t, "messages", len(game.Received()), 2)
			})
		})
	}
}

func TestARefusalCarriesTheGamesOwnWords(t *testing.T) {
	eachMatching(t, func(t *testing.T, game *bridgetest.Game) {
		game.Handle("open", func(*bridgetest.Request) (any, error) {
			return nil, &link.GameError{Code: "7", Message: "locked", Data: raw(`{"key":"brass"}`)}
		})
		l := game.Link(nil)
		call(t.Context(), l, "open", "").fails(t, errRefused, `locked (code 7); data: {"key":"brass"}`)
		equal(t, "last error", l.Status().LastError, nil)
	})
}

func TestAnUnreadableReplyWithAnIDFailsOnlyItsOwnCall(t *testing.T) {
	game := newGame(t, link.JSONRPC())
	game.Reply("broken", "{oops}")
	game.Inject("echo", bridgetest.Late)
	l := game.Link(nil)
	other := begin(t.Context(), l, "1")
	game.Wait(1)
	call(t.Context(), l, "broken", "").fails(t, link.ErrOutcomeUnknown, "{oops}")
	game.Release()
	other().is(t, "1")
}

func TestAnInvalidOrOversizedMessageFailsOneCall(t *testing.T) {
	game := newGame(t, link.JSONRPC())
	large := `"` + strings.Repeat("x", 1024) + `"`
	game.Reply("large", large)
	l := closing(t, link.New(transport.TCP(game.Addr(), framing.LengthPrefix{Max: 1024}), link.JSONRPC(), nil))
	echo(t.Context(), l, "{").fails(t, link.ErrNotSent, "not JSON")
	echo(t.Context(), l, large).fails(t, link.ErrNotSent, "too large")
	call(t.Context(), l, "large", "").fails(t, link.ErrOutcomeUnknown, "too large")
	echo(t.Context(), l, "1").is(t, "1")
	equal(t, "messages", len(game.Received()), 2)
}

func TestAReplyJustBeforeAHangUpCounts(t *testing.T) {
	eachMatching(t, func(t *testing.T, game *bridgetest.Game) {
		l := game.Link(nil)
		for i := range 10 {
			game.Inject("echo", bridgetest.Late)
			wait := begin(t.Context(), l, "1")
			game.Wait(i + 1)
			next := l.NextConnect()
			game.Release()
			game.Drop()
			wait().is(t, "1")
			<-next
		}
	})
}

func TestACallThatEndsInTheQueueIsNeverWritten(t *testing.T) {
	eachMatching(t, func(t *testing.T, game *bridgetest.Game) {
		game.Inject("echo", bridgetest.Late)
		l := game.Link(&link.Options{MaxInFlight: 1})
		first := begin(t.Context(), l, "1")
		game.Wait(1)

		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		echo(ctx, l, "2").fails(t, link.ErrNotSent, "deadline exceeded")
		echo(ctx, l, "2").fails(t, link.ErrNotSent, "deadline exceeded")

		// A group of calls is often cancelled with the failure of one of them.
		ctx, fail := context.WithCancelCause(t.Context())
		queued := begin(ctx, l, "2")
		check.Eventually(t, "the queue", func() bool { return l.Status().InFlight == 2 })
		fail(errors.Join(link.ErrDropped, new(link.GameError)))
		queued().fails(t, link.ErrNotSent)

		game.Release()
		first().is(t, "1")
		echo(t.Context(), l, "3").is(t, "3")
		equal(t, "the second message", game.Wait(2).Params, "3")
	})
}

func TestNotSentIsTrueWheneverACallIsCancelled(t *testing.T) {
	eachMatching(t, func(t *testing.T, game *bridgetest.Game) {
		l := game.Link(&link.Options{MaxInFlight: 2})
		outcomes := make([]outcome, 600)
		var callers sync.WaitGroup
		for c := range 4 {
			callers.Go(func() {
				for i := c; i < len(outcomes); i += 4 {
					ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i*i)*10)
					outcomes[i] = echo(ctx, l, strconv.Itoa(i))
					cancel()
				}
			})
		}
		callers.Wait()
		echo(t.Context(), l, "-1").is(t, "-1")
		seen := map[string]int{}
		for _, r := range game.Received() {
			seen[r.Params]++
		}
		for i, o := range outcomes {
			params := strconv.Itoa(i)
			if n := seen[params]; n > 1 || n > 0 && errors.Is(o.err, link.ErrNotSent) || o.err == nil && o.result != params {
				t.Errorf("call %d arrived %d times and gave %q, %v", i, n, o.result, o.err)
			}
		}
	})
}

func TestCallsInFlightAreBounded(t *testing.T) {
	for name, tt := range map[string]struct {
		format    link.Format
		max, want int
	}{
		"by default": {link.JSONRPC(), 0, 256}, "as set": {link.JSONRPC(), 3, 3}, "in lockstep": {statusFormat, 3, 1},
	} {
		t.Run(name, func(t *testing.T) {
			game := newGame(t, tt.format)
			game.Handle("echo", func(r *bridgetest.Request) (any, error) {
				<-r.Context().Done()
				return nil, nil
			})
			l := game.Link(&link.Options{MaxInFlight: tt.max})
			var calls []func() outcome
			for range tt.want + 100 {
				calls = append(calls, begin(t.Context(), l, "1"))
			}
			check.Eventually(t, "a full queue", func() bool { return l.Status().InFlight == len(calls) })
			game.Wait(tt.want)

			l.Close()
			sent := 0
			for _, wait := range calls {
				if !errors.Is(wait().err, link.ErrNotSent) {
					sent++
				}
			}
			equal(t, "calls sent", sent, tt.want)
		})
	}
}

func TestAGameThatStopsReadingCostsTheConnectionAndNoOtherCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		game := new(pipedGame)
		game.deaf.Store(true)
		l := closing(t, link.New(game, echoFormat, nil))
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		stuck := begin(ctx, l, "1")
		synctest.Wait()
		game.deaf.Store(false)
		behind := begin(t.Context(), l, "2")
		takes(t, 3*time.Second+100*time.Millisecond, func() { stuck().fails(t, link.ErrOutcomeUnknown, "not answering") })
		behind().is(t, "2")
		equal(t, "dials", game.dials.Load(), 2)
	})
}

func TestLockstepHangsUpOnAnAbandonedCall(t *testing.T) {
	game := newGame(t, statusFormat)
	game.Inject("echo", bridgetest.Late, bridgetest.Late)
	l := game.Link(nil)
	ctx, cancel := context.WithCancel(t.Context())
	first := begin(ctx, l, "1")
	game.Wait(1)
	second := begin(t.Context(), l, "2")
	cancel()
	o := first()
	o.fails(t, link.ErrOutcomeUnknown, "given up")
	equal(t, "cancelled", errors.Is(o.err, context.Canceled), true)

	equal(t, "the next call's connection", game.Wait(2).Conn, 2)
	game.Release()
	second().is(t, "2")
}

func TestLockstepHangsUpOnAMessageThatNothingAskedFor(t *testing.T) {
	game := newGame(t, statusFormat)
	l := game.Link(nil)
	game.Inject("echo", bridgetest.Twice)
	echo(t.Context(), l, "1").is(t, "1")
	<-game.Wait(1).Context().Done()
	echo(t.Context(), l, "2").is(t, "2")
	equal(t, "the cause is kept", strings.Contains(fmt.Sprint(l.Status().LastError), "nothing asked for"), true)
}

func TestLockstepKeepsItsConnectionThroughEventsAndNoise(t *testing.T) {
	game := newGame(t, statusFormat)
	l := game.Link(nil)
	echo(t.Context(), l, "1").is(t, "1")
	game.Send(`{"type":"ack"}`)
	game.Send("")
	game.Emit("rain", "{}")
	check.Eventually(t, "the event", func() bool { return l.Events().Last() == 1 })
	echo(t.Context(), l, "2").is(t, "2")
	equal(t, "connections", game.Connections(), 1)
}

func TestLogsAndErrorsHideSecrets(t *testing.T) {
	game := newGame(t, link.JSONRPC())
	var log bytes.Buffer
	l := game.Link(&link.Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	echo(t.Context(), l, `{"token":"hunter2"}`).is(t, `{"token":"hunter2"}`)
	for _, cut := range []string{`"hunter2`, `"hunter2` + strings.Repeat(`\"`, 200), `"hunter2x` + strings.Repeat(`\"`, 200)} {
		game.HandleRaw(func(*bridgetest.Request) []string { return []string{`{"token":` + cut} })
		call(t.Context(), l, "cut", "").fails(t, link.ErrOutcomeUnknown, "[redacted")
	}
	l.Close()
	if text := log.String(); strings.Contains(text, "hunter2") || !strings.Contains(text, "msg=sent") || !strings.Contains(text, "msg=received") {
		t.Errorf("want every frame and no secret in:\n%s", text)
	}
}
