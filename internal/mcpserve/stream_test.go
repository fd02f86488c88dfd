package mcpserve

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gamebridge/gamebridge/internal/queue"
)

func opened(in io.Reader, out io.Writer, q *queue.Queue) *stream {
	s := newStream(in, out, q, func() {})
	s.open()
	return s
}

// pings returns calls numbered from 0, each a line of size bytes.
func pings(count, size int) io.Reader {
	var lines strings.Builder
	for id := range count {
		head := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"`, id)
		lines.WriteString(head + strings.Repeat(" ", size-len(head)-1) + "}\n")
	}
	return strings.NewReader(lines.String())
}

func TestReadingPausesAt1024CallsOr64MiBUnanswered(t *testing.T) {
	if testing.Short() {
		t.Skip("it parses 72 MiB")
	}
	for size, want := range map[int]int64{100: 1024, 8 << 20: 8} {
		synctest.Test(t, func(t *testing.T) {
			conn := opened(pings(int(want)+2, size), io.Discard, queue.New(1))
			defer conn.Close()
			var read atomic.Int64
			go func() {
				for _, err := conn.Read(t.Context()); err == nil; _, err = conn.Read(t.Context()) {
					read.Add(1)
				}
			}()
			synctest.Wait()
			before := read.Load()

			id, _ := jsonrpc.MakeID(0.0)
			if err := conn.Write(t.Context(), &jsonrpc.Response{ID: id, Result: []byte("{}")}); err != nil {
				t.Fatal(err)
			}
			if synctest.Wait(); before != want || read.Load() != want+1 {
				t.Errorf("read %d lines of %d bytes, and %d after one answer; want %d and one more", before, size, read.Load(), want)
			}
		})
	}
}

func TestTheEndOfInputWaitsForRunningCallsAndThenTenSeconds(t *testing.T) {
	for _, busyFor := range []time.Duration{0, time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			calls := queue.New(1)
			running := calls.Reserve()
			if err := running.Enter(t.Context(), queue.Call{}); err != nil {
				t.Fatal(err)
			}
			time.AfterFunc(busyFor, func() { running.Leave(0) })
			conn := opened(pings(1, 100), io.Discard, calls)
			defer conn.Close()
			for err := error(nil); err == nil; {
				_, err = conn.Read(t.Context())
			}
			if got, want := time.Since(began).Round(time.Second), busyFor+10*time.Second; got != want {
				t.Errorf("the input ended after %v, want %v", got, want)
			}
		})
	}
}
