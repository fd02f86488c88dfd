package bridge_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/check"
)

// pipePort is a listener in memory, so that its clock can be a fake one.
type pipePort struct {
	conns  chan net.Conn
	ctx    context.Context
	cancel func()
}

func (p pipePort) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

func (p pipePort) Close() error {
	p.cancel()
	return nil
}

func (p pipePort) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.ctx.Done():
		return nil, net.ErrClosed
	}
}

// sendRaw serves b with the default options, and writes request on a connection to it.
func sendRaw(t *testing.T, b *bridge.Bridge, request string) net.Conn {
	port, served := pipePort{conns: make(chan net.Conn)}, make(chan error)
	port.ctx, port.cancel = context.WithCancel(context.Background())
	go func() { served <- b.Serve(t.Context(), port, nil) }()
	near, far := net.Pipe()
	t.Cleanup(func() {
		near.Close()
		check.Equal(t, <-served, nil)
	})
	port.conns <- far
	check.Equal(t, near.SetDeadline(time.Now().Add(time.Hour)), nil)
	_, err := io.WriteString(near, request)
	check.Equal(t, err, nil)
	return near
}

func rawCall(name string) string {
	body := callLine(1, name, ","+sessionlessMeta)
	return fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"+
		"Mcp-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: %s\r\nContent-Length: %d\r\n\r\n%s", name, len(body), body)
}

func TestAnHTTPClientThatFallsSilentIsDropped(t *testing.T) {
	whole := rawCall("slow")
	for name, c := range map[string]struct {
		request, reply string
		after          time.Duration
	}{
		"in its headers":    {whole[:30], "", 10 * time.Second},
		"in its body":       {whole[:len(whole)-5], "", 30 * time.Second},
		"after a long call": {whole, `"done"`, 45*time.Second + 2*time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b, began := newBridge(t, nil), time.Now()
				bridge.Add(b, bridge.Tool{Name: "slow"}, func(ctx context.Context, _ none) (string, error) {
					time.Sleep(45 * time.Second)
					return "done", ctx.Err()
				})
				reply, _ := io.ReadAll(sendRaw(t, b, c.request))
				check.Says(t, string(reply), c.reply)
				check.Equal(t, time.Since(began).Truncate(time.Second), c.after)
			})
		})
	}
}

func TestAnHTTPClientHas30SecondsToTakeAWrite(t *testing.T) {
	for wait, served := range map[time.Duration]bool{29 * time.Second: true, 31 * time.Second: false} {
		synctest.Test(t, func(t *testing.T) {
			b := newBridge(t, nil)
			addText(b, bridge.Tool{Name: "hi"}, "hello")
			conn := sendRaw(t, b, rawCall("hi"))
			time.Sleep(wait)
			reply, _ := io.ReadAll(conn)
			check.Equal(t, strings.Contains(string(reply), "hello"), served)
		})
	}
}

func TestByDefault1024SessionsAreKeptForTwoIdleHours(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := newBridge(t, nil).HTTPHandler(nil)
		open := func() int {
			recorder := httptest.NewRecorder()
			handler.ServeHTTP(recorder, (&server{t: t, addr: "localhost"}).request(initialize))
			return recorder.Code
		}
		for range 1024 {
			check.Equal(t, open(), http.StatusOK)
		}
		time.Sleep(2*time.Hour - time.Second)
		check.Equal(t, open(), http.StatusServiceUnavailable)
		time.Sleep(2 * time.Second)
		check.Equal(t, open(), http.StatusOK)
	})
}

func TestCallsHaveFiveSecondsOnceServingIsToldToStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, nil)
		begun, _ := addBlocking(b, "wait")
		ctx, stop := context.WithCancel(t.Context())
		go func() {
			<-begun
			stop()
		}()
		began := time.Now()
		check.Equal(t, b.ServeStream(ctx, strings.NewReader(callLine(1, "wait", "")), io.Discard), nil)
		check.Equal(t, time.Since(began), 5*time.Second)
	})
}

func TestAGateForgetsTheOldestOf16385Clients(t *testing.T) {
	b := newBridge(t, nil)
	addText(b, bridge.Tool{Name: "doc"}, "")
	addText(b, bridge.Tool{Name: "run"}, "")
	b.Gate("doc", "run")
	works := func(client int, name string) bool {
		_, err := b.Call(t.Context(), bridge.Request{Name: name, Client: fmt.Sprint(client)})
		return err == nil
	}
	for client := range 16385 {
		works(client, "doc")
	}
	check.Equal(t, [2]bool{works(1, "run"), works(0, "run")}, [2]bool{true, false})
}

func TestASearchShows50MatchesAtATime(t *testing.T) {
	b, _, handle := held(t, 65536, strings.Repeat("needle hay ", 10000))
	found := call(t, b, "read_result", fmt.Sprintf(`{"handle":%q,"search":"needle"}`, handle))
	check.Equal(t, strings.Count(found, "\n"), 50)
	check.Says(t, found, `Call again with "offset":550`)
}

func TestTheBuiltInToolsRefuseArgumentsPastTheirLimits(t *testing.T) {
	b := newBridge(t, nil)
	b.AddEvents(b.Attach("game", new(talker)))
	b.AddReadResult()
	for _, c := range [][3]string{
		{"game_events", `{"limit":1025}`, "1024"},
		{"game_events", `{"wait":3601}`, "3600"},
		{"game_events", `{"names":[` + strings.Repeat(`"a",`, 64) + `"a"]}`, "at most 64"},
		{"read_result", `{"handle":"h","pointer":"` + strings.Repeat("/", 513) + `"}`, "at most 512"},
		{"read_result", `{"handle":"h","search":"` + strings.Repeat("x", 257) + `"}`, "at most 256"},
	} {
		check.Says(t, failure(t, b, c[0], c[1]), "was not run", c[2])
	}
}
