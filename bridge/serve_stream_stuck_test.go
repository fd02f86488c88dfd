package bridge_test

import (
	"bufio"
	"context"
	"io"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/check"
)

// repeated returns n calls of one tool.
func repeated(n int, name string) io.Reader {
	var input strings.Builder
	for id := range n {
		input.WriteString(callLine(id, name, ""))
	}
	return strings.NewReader(input.String())
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestASlowReaderGetsEveryReply(t *testing.T) {
	for size, calls := range map[int]int{10: 300, 8 << 20: 1} {
		synctest.Test(t, func(t *testing.T) {
			b := newBridge(t, &bridge.Options{MaxResultBytes: -1})
			addText(b, bridge.Tool{Name: "hi"}, strings.Repeat("x", size))
			var lines int
			slow := writerFunc(func(p []byte) (int, error) {
				time.Sleep(100 * time.Millisecond)
				lines += strings.Count(string(p), "\n")
				return len(p), nil
			})
			check.Equal(t, b.ServeStream(t.Context(), repeated(calls, "hi"), slow), nil)
			check.Equal(t, lines, calls)
		})
	}
}

func TestRepliesThatCannotBeWrittenAreAnError(t *testing.T) {
	b := newBridge(t, nil)
	addText(b, bridge.Tool{Name: "hi"}, "hello")
	fullDisk := writerFunc(func([]byte) (int, error) { return 0, syscall.ENOSPC })
	check.Says(t, b.ServeStream(t.Context(), repeated(1, "hi"), fullDisk), "replies were lost", syscall.ENOSPC.Error())
}

func TestServingEndsWhenTheInputHasAndNothingIsRead(t *testing.T) {
	for name, c := range map[string]struct {
		input  io.Reader
		within time.Duration
	}{
		"a reply":                {repeated(1, "hi"), 15 * time.Second},
		"refusals":               {strings.NewReader("x\ny\n"), 15 * time.Second},
		"a reply and a call":     {strings.NewReader(callLine(1, "hi", "") + callLine(2, "wait", "")), 15 * time.Second},
		"more than will be read": {repeated(2000, "hi"), 35 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b, began := newBridge(t, &bridge.Options{Timeout: time.Hour}), time.Now()
				addText(b, bridge.Tool{Name: "hi"}, "hello")
				addBlocking(b, "wait")
				unread, out := io.Pipe()
				defer unread.Close()
				check.Says(t, b.ServeStream(t.Context(), c.input, out), "stopped reading")
				check.Equal(t, time.Since(began) < c.within, true)
			})
		})
	}
}

func TestAClosedBridgeIsNotServed(t *testing.T) {
	b := newBridge(t, nil)
	check.Equal(t, b.Close(), nil)
	in, open := io.Pipe()
	defer open.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	check.Says(t, b.ServeStream(ctx, in, io.Discard), "closed")
	check.Says(t, b.Serve(ctx, listen(t), nil), "closed")
}

// addLarge adds a tool that gives 2 MiB, and counts its runs.
func addLarge(b *bridge.Bridge) *atomic.Int64 {
	ran, text := new(atomic.Int64), strings.Repeat("x", 2<<20)
	bridge.Add(b, bridge.Tool{Name: "large"}, func(context.Context, none) (string, error) {
		ran.Add(1)
		return text, nil
	})
	return ran
}

func TestCallsOnAStreamWaitWhile32MiBAreUnreadAndHoldNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, &bridge.Options{MaxResultBytes: -1, MaxCalls: 1})
		ran := addLarge(b)
		addText(b, bridge.Tool{Name: "hi"}, "hello")
		replies, out := io.Pipe()
		go func() { out.CloseWithError(b.ServeStream(t.Context(), repeated(20, "large"), out)) }()
		synctest.Wait()
		check.Equal(t, ran.Load(), 16)
		check.Equal(t, call(t, b, "hi", ""), "hello")

		whole, lines := 0, bufio.NewScanner(replies)
		for lines.Buffer(nil, 3<<20); lines.Scan(); {
			whole += len(lines.Bytes()) >> 21
		}
		check.Equal(t, whole, 20)
		check.Equal(t, lines.Err(), nil)
	})
}
