package link_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

type spanKey struct{}

func inSpan(t *testing.T, name string) context.Context {
	return context.WithValue(t.Context(), spanKey{}, name)
}

// A tracer notes each record as "SPAN: MESSAGE FRAME". It takes debug records only within a span.
type tracer struct {
	slog.Handler
	mu  sync.Mutex
	log strings.Builder
}

func (*tracer) Enabled(ctx context.Context, level slog.Level) bool {
	return level > slog.LevelDebug || ctx.Value(spanKey{}) != nil
}

func (h *tracer) Handle(ctx context.Context, r slog.Record) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	fmt.Fprintf(&h.log, "%v: %s", ctx.Value(spanKey{}), r.Message)
	for a := range r.Attrs {
		if a.Key == "frame" {
			fmt.Fprint(&h.log, " ", a.Value)
		}
	}
	h.log.WriteByte('\n')
	return nil
}

func (h *tracer) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.log.String()
}

func traced() (*tracer, *link.Options) {
	h := new(tracer)
	return h, &link.Options{Logger: slog.New(h), ConnectWait: -1}
}

func TestMessagesAreLoggedWithTheContextOfTheirCall(t *testing.T) {
	t.Run("by id", func(t *testing.T) {
		log, opts := traced()
		l := closing(t, link.New(newGame(t, link.JSONRPC()).Transport(), link.JSONRPC(), opts))
		a, b := begin(inSpan(t, "a"), l, `["a"]`), begin(inSpan(t, "b"), l, `["b"]`)
		a().is(t, `["a"]`)
		b().is(t, `["b"]`)
		check.Says(t, log, "a: sent", "a: received", "b: sent", "b: received", "<nil>: connected")
		for line := range strings.Lines(log.String()) {
			if line[0] != '<' {
				check.Says(t, line, `["`+line[:1]+`"]`)
			}
		}
	})
	t.Run("in parts", func(t *testing.T) {
		log, opts := traced()
		l := saying(t, parted{link.Plan{Before: []byte("before")}}, opts, "!news", "+part")
		ctx, cancel := context.WithCancel(inSpan(t, "a"))
		defer cancel()
		done := begin(ctx, l, "")
		check.Eventually(t, "both events", func() bool { return l.Events().Last() == 2 })
		cancel()
		done()
		check.Says(t, log, "a: sent before", "a: sent echo", "a: received +part")
		check.Omits(t, log, "news")
	})
	t.Run("after the caller has left", func(t *testing.T) {
		log, opts := traced()
		plan := link.Plan{Marker: []byte("marker"), Cancel: []byte("stop")}
		game := thinker(t)
		l := closing(t, link.New(game.Transport(), parted{plan}, opts))
		giveUp(inSpan(t, "a"), t, l)
		say(inSpan(t, "b"), l, "next").is(t, `"mine"`)
		check.Says(t, log, "a: sent stop", "a: received .stopped", "b: received .mine")
	})
	t.Run("a marker", func(t *testing.T) {
		log, opts := traced()
		l := closing(t, link.New(thinker(t).Transport(), parted{link.Plan{Marker: []byte("stop")}}, opts))
		say(inSpan(t, "a"), l, "think").is(t, `"stopped"`)
		check.Says(t, log, "a: sent stop")
	})
	t.Run("unreadable", func(t *testing.T) {
		log, opts := traced()
		echo(inSpan(t, "a"), saying(t, parted{}, opts, "junk"), "").fails(t, link.ErrOutcomeUnknown)
		check.Says(t, log, "a: received junk", "a: unreadable")
	})
	t.Run("a panic", func(t *testing.T) {
		log, opts := traced()
		echo(inSpan(t, "a"), saying(t, parted{}, opts, ""), "").fails(t, link.ErrDropped)
		check.Says(t, log, "a: received (empty)", "a: a part of the link panicked")
	})
	t.Run("PerCall", func(t *testing.T) {
		log, opts := traced()
		l := closing(t, link.PerCall(thinker(t).Transport(), parted{}, opts))
		say(inSpan(t, "a"), l, "next").is(t, `"mine"`)
		check.Equal(t, log.String(), "a: connected to the game\na: sent next\na: received .mine\n")
	})
	t.Run("HTTP", func(t *testing.T) {
		log, opts := traced()
		l := closing(t, link.Post(webGame(t, http.StatusOK, "1"), link.Format{}, opts))
		echo(inSpan(t, "a"), l, "").is(t, "1")
		check.Says(t, log, "a: sent POST", "a: connected", "a: received 200")
	})
}
