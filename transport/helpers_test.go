package transport_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"go.uber.org/goleak"

	"github.com/gamebridge/gamebridge/transport"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVar); role != "" {
		playRole(role)
		return
	}
	// go-winio keeps one goroutine for all pipes, for good.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/Microsoft/go-winio.ioCompletionProcessor"))
}

// patience bounds a wait that ends at once unless the code is wrong.
const patience = time.Minute

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

func await[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("still waiting")
		panic("unreachable")
	}
}

func start(run func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- run() }()
	return done
}

func dial(t *testing.T, tr transport.Transport) transport.Conn {
	t.Helper()
	conn, err := tr.Dial(within(t, patience))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func dialError(t *testing.T, tr transport.Transport) error {
	conn, err := tr.Dial(within(t, patience))
	if err == nil {
		conn.Close()
	}
	return err
}

func send(t *testing.T, conn transport.Conn, msg string) {
	t.Helper()
	if err := conn.Send([]byte(msg)); err != nil {
		t.Fatal(err)
	}
}

func receiveError(conn transport.Conn) error {
	_, err := conn.Receive()
	return err
}

func wantMessage(t *testing.T, conn transport.Conn, want string) {
	t.Helper()
	if got, err := conn.Receive(); string(got) != want || err != nil {
		t.Fatalf("received %.60q, %v; want %.60q", got, err, want)
	}
}

func wantEcho(t *testing.T, conn transport.Conn, msg string) {
	t.Helper()
	sent := start(func() error { return conn.Send([]byte(msg)) })
	wantMessage(t, conn, msg)
	if err := await(t, sent); err != nil {
		t.Fatal(err)
	}
}

// wantError requires an error that is of the kind, if given, and has the words.
func wantError(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got the error %v; want %v with %q", err, kind, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

func listen(t *testing.T) net.Listener {
	port := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { port.Close() })
	return port
}

// refusingAddr returns an address that nothing listens on. It is the near end
// of a live connection, so no other program can take the port meanwhile.
func refusingAddr(t *testing.T) string {
	d := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}
	conn := must(d.Dial("tcp", listen(t).Addr().String()))
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}

// serve runs game on each connection to port, and returns the address.
func serve(t *testing.T, port net.Listener, game func(net.Conn)) string {
	var running sync.WaitGroup
	t.Cleanup(func() { port.Close(); running.Wait() })
	running.Go(func() {
		for {
			conn, err := port.Accept()
			if err != nil {
				return
			}
			running.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(t.Context(), func() { conn.Close() })()
				game(conn)
			})
		}
	})
	return port.Addr().String()
}

func echo(conn net.Conn) { _, _ = io.Copy(conn, conn) }

func drain(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

func serveHTTP(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func upgrading(game func(*websocket.Conn, *http.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if ws, err := websocket.Accept(w, r, nil); err == nil {
			defer ws.CloseNow() //nolint:errcheck // the test is over
			ws.SetReadLimit(-1)
			game(ws, r)
		}
	}
}

func serveWebSocket(t *testing.T, game func(*websocket.Conn, *http.Request)) string {
	return "ws" + strings.TrimPrefix(serveHTTP(t, upgrading(game)), "http")
}

func echoWebSocket(ws *websocket.Conn, r *http.Request) {
	for {
		kind, msg, err := ws.Read(r.Context())
		if err != nil || ws.Write(r.Context(), kind, msg) != nil {
			return
		}
	}
}
