package bridge_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

func failing(err error) bridge.CallerFunc {
	return func(context.Context, link.Request) (json.RawMessage, error) { return nil, err }
}

func TestNoWrappingMakesAWriteSafeToRepeat(t *testing.T) {
	stopped := newGame(t)
	for name, caller := range map[string]bridge.Caller{"a link": stopped.Link(impatient), "a wrapped kind": failing(fmt.Errorf("%w: gone", link.ErrNotSent))} {
		stopped.Stop()
		b, other := newBridge(t, nil), newBridge(t, nil)
		up, down := b.Attach("up", announcing("")), b.Attach("down", caller)
		bridge.Forward[none](other, other.Attach("game", announcing("")), bridge.Tool{Name: "pay"})
		bridge.Forward[none](b, down, bridge.Tool{Name: "deliver"})
		pay := func(ctx context.Context) { _, _ = up.Call(ctx, link.Request{Method: "pay"}) }
		for tool, steps := range map[string]func(context.Context) error{
			"by_v": func(ctx context.Context) error {
				pay(ctx)
				_, err := down.Call(ctx, link.Request{Method: "deliver"})
				return errors.New("delivering: " + err.Error())
			},
			"failure_first": func(ctx context.Context) error {
				_, err := b.Call(ctx, bridge.Request{Name: "deliver"})
				err = errors.New("delivering: " + err.Error())
				pay(ctx)
				return err
			},
			"by_another_bridge": func(ctx context.Context) error {
				_, _ = other.Call(ctx, bridge.Request{Name: "pay"})
				_, err := down.Call(ctx, link.Request{Method: "deliver"})
				return fmt.Errorf("delivering: %w", err)
			},
		} {
			bridge.Add(b, bridge.Tool{Name: tool}, func(ctx context.Context, _ none) (string, error) { return "", steps(ctx) })
			if text := failure(t, b, tool, "").Error(); strings.Contains(text, "safe to repeat") || !strings.Contains(text, "delivering") {
				t.Errorf("%s, %s: %s", name, tool, text)
			}
		}
		text := failure(t, b, "deliver", "").Error()
		check.Equal(t, strings.HasPrefix(text, "not sent (safe to repeat): ") && strings.Count(text, "safe to repeat") == 1, true)
	}
}

func TestPollGivesUpAtOnceOnAFailureThatWillNotPass(t *testing.T) {
	for _, caller := range []bridge.Caller{announcing(""), failing(&link.Failure{Kind: link.ErrNotSent, Cause: errors.New("no route")})} {
		synctest.Test(t, func(t *testing.T) {
			game, polls := newBridge(t, nil).Attach("game", caller), 0
			_, err := polled(t, func(ctx context.Context) (bool, error) {
				polls++
				return bridge.Call[bool](ctx, game, "done", nil)
			})
			check.Equal(t, err != nil && polls == 1, true)
		})
	}
}

func TestNoSecretReachesTheLogOfAFailure(t *testing.T) {
	type login struct {
		Password string `json:"password" jsonschema:"enum=abc"`
	}
	var log bytes.Buffer
	b, game, fake := attached(t, &bridge.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	fake.Handle("open", func(*bridgetest.Request) (any, error) {
		return nil, &link.GameError{Message: "no", Data: json.RawMessage(`{"token":"hunter2","password":{"old":"hunter2"}}`)}
	})
	fake.Reply("session", `{"token":"hunter2`+strings.Repeat("2", 600)+`"}`)
	bridge.Forward[none](b, game, bridge.Tool{Name: "open"})
	bridge.Forward[none](b, game, bridge.Tool{Name: "session"})
	bridge.Forward[login](b, game, bridge.Tool{Name: "login"})
	bridge.Add(b, bridge.Tool{Name: "crash"}, func(context.Context, none) (int, error) { panic(`{"token":"hunter2"}`) })
	b.AddBatch()

	check.Says(t, failure(t, b, "open", ""), "hunter2") // the model is shown it
	for _, c := range [][2]string{
		{"login", `{"password":"hunter2"}`}, {"crash", ""},
		{"batch", `{"calls":[{"tool":"session"},{"tool":"open"}]}`},
		{"batch", `{"calls":[{"tool":"login","arguments":{"password":"hunter2"}}]}`},
	} {
		_ = failure(t, b, c[0], c[1])
	}
	if strings.Contains(log.String(), "hunter") || strings.Count(log.String(), "call failed") != 7 {
		t.Error(&log)
	}
}

type explosive struct{}

func (*explosive) UnmarshalJSON([]byte) error { panic("in an argument") }

func TestAPanicInAnyCodeOfTheUsersFailsOnePieceOfWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, nil)
		game, listing := b.Attach("game", announcing(`{"name":"bad"},{"name":"good"}`)), catalog
		listing.Read = func(item json.RawMessage) (tool bridge.GameTool, err error) {
			if err = json.Unmarshal(item, &tool); tool.Name == "bad" {
				panic("in Read")
			}
			return tool, err
		}
		bridge.Announce(b, game, listing)
		bridge.Announce(b, b.Attach("other", bridge.CallerFunc(func(context.Context, link.Request) (json.RawMessage, error) { panic("in Call") })), catalog)
		bridge.Forward[struct{ Fuse explosive }](b, game, bridge.Tool{Name: "light"})

		check.Equal(t, call(t, b, "good", ""), "good")
		check.Says(t, failure(t, b, "light", `{"Fuse":1}`), "in an argument")
		time.Sleep(time.Minute)
		check.Says(t, b.Unannounced(), "in Call")
	})
}
