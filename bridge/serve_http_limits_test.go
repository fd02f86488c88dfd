package bridge_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/check"
)

// A pipeServer serves a bridge in memory, so that its clock can be a fake one.
type pipeServer struct {
	*server
	port pipePort
}

func servePipes(t *testing.T, b *bridge.Bridge, opts *bridge.HTTPOptions) pipeServer {
	port, served := pipePort{conns: make(chan net.Conn)}, make(chan error)
	port.ctx, port.cancel = context.WithCancel(context.Background())
	go func() { served <- b.Serve(t.Context(), port, opts) }()
	t.Cleanup(func() { check.Equal(t, <-served, nil) })
	return pipeServer{&server{t: t, addr: "localhost"}, port}
}

func (s pipeServer) dial() net.Conn {
	near, far := net.Pipe()
	s.t.Cleanup(func() { near.Close() })
	s.port.conns <- far
	return near
}

// send writes a request on a connection of its own, and reads nothing.
func (s pipeServer) send(method, body string, headers ...string) net.Conn {
	conn, req := s.dial(), s.request(body, headers...)
	req.Method = method
	check.Equal(s.t, req.Write(conn), nil)
	return conn
}

func (s pipeServer) response(conn net.Conn) *http.Response {
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		s.t.Fatal(err)
	}
	return resp
}

// openSession returns the header that names a new session.
func (s pipeServer) openSession() []string {
	resp := s.response(s.send("POST", initialize))
	bodyOf(resp)
	return []string{"Mcp-Session-Id", resp.Header.Get("Mcp-Session-Id")}
}

// addCounted adds a tool that waits, and counts the calls that are doing so.
func addCounted(b *bridge.Bridge) (running func() int64) {
	var count atomic.Int64
	bridge.Add(b, bridge.Tool{Name: "wait", Timeout: time.Hour}, func(ctx context.Context, _ map[string]string) (string, error) {
		count.Add(1)
		defer count.Add(-1)
		<-ctx.Done()
		return "", ctx.Err()
	})
	return func() int64 {
		synctest.Wait()
		return count.Load()
	}
}

func TestEndingASessionEndsItsCallsAndNoOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := newBridge(t, nil), time.Now()
		running, s := addCounted(b), servePipes(t, b, nil)
		ending, staying := s.openSession(), s.openSession()
		s.send("POST", callLine(1, "wait", ""), ending...)
		s.send("POST", callLine(1, "wait", ""), staying...)
		check.Equal(t, running(), 2)
		check.Equal(t, s.response(s.send("DELETE", "", ending...)).StatusCode, http.StatusNoContent)
		check.Equal(t, running(), 1)
		check.Equal(t, time.Since(began) < time.Second, true)
	})
}

func TestCallsOutliveTheirConnectionButNotTheSessionsLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, nil)
		running, s := addCounted(b), servePipes(t, b, nil)
		session := s.openSession()
		listening, calling := s.send("GET", "", session...), s.send("POST", callLine(1, "wait", ""), session...)
		go func() { _, _ = io.Copy(io.Discard, listening) }()
		check.Equal(t, running(), 1)
		calling.Close()
		time.Sleep(time.Minute)
		check.Equal(t, running(), 1)
		listening.Close()
		time.Sleep(2100 * time.Millisecond)
		check.Equal(t, running(), 0)
		check.Equal(t, s.response(s.send("POST", pingLine, session...)).StatusCode, http.StatusOK)
	})
}

func TestLargeRequestsAreRefusedPast64MiBAndSmallOnesAreNot(t *testing.T) {
	if testing.Short() {
		t.Skip("it sends 70 MB")
	}
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, nil)
		running, s := addCounted(b), servePipes(t, b, nil)
		session, padding := s.openSession(), strings.Repeat(" ", 4e6)
		for id := range 16 {
			s.send("POST", callLine(10*id+1, "wait", "")+padding, session...)
		}
		check.Equal(t, running(), 16)
		status := func(body string) int { return s.response(s.send("POST", body, session...)).StatusCode }
		check.Equal(t, [2]int{status(pingLine + padding), status(cancelOne)}, [2]int{503, 202})
		check.Equal(t, running(), 15)
		check.Equal(t, status(pingLine+padding), 200)
	})
}

func TestUnreadRepliesOverHTTPAreBoundedAndSoonMakeWay(t *testing.T) {
	if testing.Short() {
		t.Skip("it sends many large replies")
	}
	synctest.Test(t, func(t *testing.T) {
		b, began := newBridge(t, &bridge.Options{MaxResultBytes: -1, MaxCalls: 1}), time.Now()
		ran := addLarge(b)
		addText(b, bridge.Tool{Name: "hi"}, "hello")
		s := servePipes(t, b, nil)
		deaf := s.openSession()
		for id := range 20 {
			s.send("POST", callLine(id, "large", ""), deaf...)
		}
		synctest.Wait()
		check.Equal(t, ran.Load(), 16)
		check.Says(t, bodyOf(s.response(s.send("POST", callLine(1, "hi", ""), s.openSession()...))), "hello")
		check.Equal(t, time.Since(began) <= 5*time.Second, true) // at least one reply a second makes way
	})
}

func TestTheConnectionAfter4096IsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, began := servePipes(t, newBridge(t, nil), nil), time.Now()
		first := s.dial()
		for range 4095 {
			s.dial()
		}
		_, err := s.dial().Read(make([]byte, 1))
		check.Equal(t, err, io.EOF)
		check.Equal(t, time.Since(began), 0)
		first.Close()
		synctest.Wait()
		check.Equal(t, s.response(s.send("POST", initialize)).StatusCode, http.StatusOK)
	})
}

func TestSubscriptionsAreBoundedApartFromSessions(t *testing.T) {
	s := serve(t, newBridge(t, nil), &bridge.HTTPOptions{MaxSessions: 1})
	first, second := s.do(subscribe, listenHeaders...), s.do(subscribe, listenHeaders...)
	check.Equal(t, [3]int{first.StatusCode, second.StatusCode, s.do(initialize).StatusCode}, [3]int{200, 503, 200})
}

// A yielding context lets other requests overtake at each step that consults it.
type yielding struct{ context.Context }

func (y yielding) Value(key any) any {
	runtime.Gosched()
	return y.Context.Value(key)
}

func TestSessionsThatOpenAtOnceFillTheLimitExactly(t *testing.T) {
	handler := newBridge(t, nil).HTTPHandler(&bridge.HTTPOptions{MaxSessions: 5})
	var opened atomic.Int64
	var clients sync.WaitGroup
	for range 50 {
		clients.Go(func() {
			recorder, req := httptest.NewRecorder(), (&server{t: t, addr: "localhost"}).request(initialize)
			if handler.ServeHTTP(recorder, req.WithContext(yielding{t.Context()})); recorder.Code == http.StatusOK {
				opened.Add(1)
			}
		})
	}
	clients.Wait()
	check.Equal(t, opened.Load(), 5)
}
