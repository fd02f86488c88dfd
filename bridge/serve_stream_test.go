package bridge_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

const sessionlessMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`

func callLine(id any, name, more string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":"tools/call","params":{"name":%q%s}}`+"\n", id, name, more)
}

// piped returns what a bridge with the tools "hi" and "slow" writes for input.
func piped(t *testing.T, input string) (output string) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, nil)
		addText(b, bridge.Tool{Name: "hi"}, "hello")
		bridge.Add(b, bridge.Tool{Name: "slow"}, func(ctx context.Context, _ none) (string, error) {
			select {
			case <-time.After(40 * time.Second):
			case <-ctx.Done():
			}
			return "done", ctx.Err()
		})
		var out bytes.Buffer
		check.Equal(t, b.ServeStream(t.Context(), strings.NewReader(input), &out), nil)
		output = out.String()
	})
	return output
}

func TestACallNeedsNoInitializeNoNewlineAndNoOpenInput(t *testing.T) {
	check.Equal(t, piped(t, strings.TrimSpace(callLine(`"a"`, "slow", ""))),
		`{"jsonrpc":"2.0","id":"a","result":{"content":[{"type":"text","text":"done"}]}}`+"\n")
}

func TestALineMayHaveAByteOrderMarkSpacesAndCRLF(t *testing.T) {
	check.Says(t, piped(t, "\r\n\uFEFF "+strings.TrimSpace(callLine(9007199254740993, "hi", ""))+" \r\n"), `"id":9007199254740993,"result"`)
}

func TestABadLineGetsAnErrorAndTheNextLineWorks(t *testing.T) {
	for line, want := range map[string]string{
		`{"jsonrpc":`:                           `"id":null,"error":{"code":-32700`,
		`{"jsonrpc":"2.0","method":"x"}}`:       `"id":null,"error":{"code":-32700`,
		strings.Repeat("[", 20000):              `"id":null,"error":{"code":-32700`,
		`{"id":7,"method":"ping"}`:              `"id":7,"error":{"code":-32600`,
		`[{"jsonrpc":"2.0","id":1}]`:            `"id":null,"error":{"code":-32600`,
		`{"jsonrpc":"2.0","id":{},"x":1}`:       `"id":null,"error":{"code":-32600`,
		`{"jsonrpc":"2.0","id":3,"method":"x"}`: `"id":3,"error":{"code":-32601`,
		strings.Repeat(" ", 16<<20) + `{}`:      "longer than 16 MiB",
	} {
		check.Says(t, piped(t, line+"\n"+callLine(1, "hi", "")), want, "hello")
	}
}

func TestAnIDInFlightIsRefusedAndDoesNotAnswerTheFirstCall(t *testing.T) {
	out := piped(t, callLine(1, "slow", "")+callLine(1, "hi", ""))
	check.Says(t, out, `"id":null,"error"`, "in flight", `"id":1,"result":{"content":[{"type":"text","text":"done"`)
	check.Equal(t, strings.Count(out, `"id":1`), 1)
}

func TestOnlyTheSessionlessProtocolGetsAResultTypeAndNoneAReplyOnceCancelled(t *testing.T) {
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	check.Says(t, piped(t, callLine(1, "hi", ","+sessionlessMeta)), `"resultType":"complete"`, "serverInfo")
	check.Equal(t, piped(t, callLine(1, "slow", ","+sessionlessMeta)+cancel), "")
	check.Equal(t, piped(t, callLine(1, "slow", "")+cancel), "")
}

func TestASubscriptionDoesNotHoldUpTheEndOfInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		listen := `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},` + sessionlessMeta + `}}`
		check.Equal(t, newBridge(t, nil).ServeStream(t.Context(), strings.NewReader(listen), io.Discard), nil)
		check.Equal(t, time.Since(began), 0)
	})
}

func TestThousandsOfPipelinedCallsAreAllAnswered(t *testing.T) {
	var input strings.Builder
	for id := range 3000 {
		input.WriteString(callLine(id, "slow", ""))
	}
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, nil)
		bridge.Add(b, bridge.Tool{Name: "slow"}, func(context.Context, none) (string, error) {
			time.Sleep(time.Millisecond)
			return "done", nil
		})
		var out bytes.Buffer
		check.Equal(t, b.ServeStream(t.Context(), strings.NewReader(input.String()), &out), nil)
		check.Equal(t, strings.Count(out.String(), `"text":"done"`), 3000)
	})
}

func TestAStdioClientThatNeverReadsIsNoLongerRead(t *testing.T) {
	b := newBridge(t, nil)
	var ran atomic.Int64
	enough := make(chan none)
	bridge.Add(b, bridge.Tool{Name: "hi"}, func(context.Context, none) (string, error) {
		if ran.Add(1) == 1000 {
			close(enough)
		}
		return "hello", nil
	})
	var input strings.Builder
	for id := range 20000 {
		input.WriteString(callLine(id, "hi", ""))
	}
	unread, out := io.Pipe()
	served := make(chan error)
	go func() { served <- b.ServeStream(t.Context(), strings.NewReader(input.String()), out) }()
	<-enough

	call(t, b, "hi", "") // others are still served
	unread.Close()
	check.Equal(t, <-served, nil)
	if n := ran.Load(); n > 1100 {
		t.Errorf("%d calls ran", n)
	}
}

func TestStoppingLetsAStdioCallFinishAndAnswersOneThatCannot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, nil)
		_, release := addBlocking(b, "brief")
		addBlocking(b, "endless")
		in, requests := io.Pipe()
		defer requests.Close()
		go func() { _, _ = io.WriteString(requests, callLine(1, "brief", "")+callLine(2, "endless", "")) }()
		time.AfterFunc(4*time.Second, release)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()

		var out bytes.Buffer
		began := time.Now()
		check.Equal(t, b.ServeStream(ctx, in, &out), nil)
		check.Equal(t, time.Since(began).Round(time.Second), 6*time.Second)
		check.Says(t, out.String(), "released", "canceled")
	})
}

func TestStoppingIsNotHeldUpByProgressThatNobodyReads(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a deadline")
	}
	t.Parallel()
	b, begun, cancelled := newBridge(t, nil), make(chan none), make(chan none)
	bridge.Add(b, bridge.Tool{Name: "dig"}, func(ctx context.Context, _ none) (string, error) {
		bridge.Report(ctx, link.Progress{Done: 1})
		close(begun)
		<-ctx.Done()
		close(cancelled)
		return "", ctx.Err()
	})
	unread, out := io.Pipe()
	defer unread.Close()
	go func() {
		_ = b.ServeStream(t.Context(), strings.NewReader(callLine(1, "dig", `,"_meta":{"progressToken":1}`)), out)
	}()
	<-begun
	_, _ = unread.Read(make([]byte, 1)) // the write has begun, and will not end

	check.Equal(t, b.Close(), nil)
	<-cancelled
}
