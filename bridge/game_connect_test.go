package bridge_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/check"
)

func TestOnConnectRunsOnceForEachConnectionAndEndsTheRunBefore(t *testing.T) {
	_, game, fake := attached(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	steps := make(chan string)
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		game.OnConnect(ctx, func(ctx context.Context) error {
			steps <- "began"
			<-ctx.Done()
			steps <- "ended"
			return ctx.Err()
		})
	})

	check.Equal(t, <-steps, "began")
	fake.Drop()
	check.Equal(t, <-steps+" "+<-steps, "ended began")
	cancel()
	check.Equal(t, <-steps, "ended")
}

func TestOnConnectTriesAgainUntilItsWorkSucceedsAndLogsAFailureOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		b := newBridge(t, &bridge.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		tries := 0
		b.Attach("game", announcing("")).OnConnect(ctx, func(context.Context) error {
			if tries++; tries < 4 {
				return errors.New("still loading")
			}
			return nil
		})
		check.Equal(t, tries, 4)
		check.Equal(t, strings.Count(log.String(), "still loading"), 1)
	})
}

func TestOnConnectEndsWithTheBridge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, nil)
		time.AfterFunc(time.Hour, func() { b.Close() })
		began := time.Now()
		b.Attach("game", announcing("")).OnConnect(t.Context(), func(context.Context) error { return nil })
		check.Equal(t, time.Since(began), time.Hour)
	})
}
