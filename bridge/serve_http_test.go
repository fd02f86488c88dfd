package bridge_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

var versions = []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"}

type server struct {
	t    *testing.T
	addr string
	stop func() error
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func serve(t *testing.T, b *bridge.Bridge, opts *bridge.HTTPOptions) *server {
	listener, served := listen(t), make(chan error)
	ctx, cancel := context.WithCancel(context.Background())
	go func() { served <- b.Serve(ctx, listener, opts) }()
	s := &server{t, listener.Addr().String(), sync.OnceValue(func() error {
		cancel()
		return <-served
	})}
	t.Cleanup(func() { check.Equal(t, s.stop(), nil) })
	return s
}

var oneShot = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func (s *server) transport() mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: "http://" + s.addr + "/mcp", HTTPClient: oneShot}
}

func (s *server) session(version string, opts *mcp.ClientOptions) *mcp.ClientSession {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, opts).Connect(s.t.Context(), s.transport(), &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { session.Close() })
	return session
}

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`

// request takes headers as names and values in turn.
func (s *server) request(body string, headers ...string) *http.Request {
	req, _ := http.NewRequestWithContext(s.t.Context(), http.MethodPost, "http://"+s.addr+"/mcp", strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		if req.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			req.Host = headers[i+1]
		}
	}
	return req
}

func (s *server) post(body string, headers ...string) (status int, sessionID string) {
	resp, err := oneShot.Do(s.request(body, headers...))
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode, resp.Header.Get("Mcp-Session-Id")
}

func TestEveryProtocolVersionGetsProgressAndCancellation(t *testing.T) {
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			b, game, fake := attached(t, nil)
			fake.Handle("dig", func(r *bridgetest.Request) (any, error) {
				r.Progress(link.Progress{Done: 1, Total: 4, Message: "digging"})
				<-r.Context().Done()
				return nil, nil
			})
			bridge.Forward[none](b, game, bridge.Tool{Name: "dig"})
			ended := make(chan error, 1)
			b.Use(func(next bridge.Handler) bridge.Handler {
				return func(ctx context.Context, req *bridge.Request) (*bridge.Result, error) {
					defer func() { ended <- ctx.Err() }()
					return next(ctx, req)
				}
			})
			ctx, cancel := context.WithCancel(t.Context())
			session := serve(t, b, nil).session(version, &mcp.ClientOptions{
				ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
					check.Equal(t, fmt.Sprint(r.Params.Progress, r.Params.Total, r.Params.Message), "1 4digging")
					cancel()
				},
			})
			check.Equal(t, session.InitializeResult().ProtocolVersion, version)

			_, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "dig", Meta: mcp.Meta{"progressToken": "p"}})
			check.Says(t, err, "canceled")
			check.Equal(t, <-ended, context.Canceled)
		})
	}
}

func TestAGateIsPerSessionAndOtherwisePerProcess(t *testing.T) {
	for version, shared := range map[string]bool{"2025-11-25": false, "2026-07-28": true} {
		b := newBridge(t, nil)
		addText(b, bridge.Tool{Name: "doc"}, "")
		addText(b, bridge.Tool{Name: "run"}, "")
		b.Gate("doc", "run")
		s := serve(t, b, nil)
		first, second := s.session(version, nil), s.session(version, nil)
		works := func(session *mcp.ClientSession, name string) bool {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name})
			return err == nil && !result.IsError
		}
		check.Equal(t, [4]bool{works(first, "run"), works(first, "doc"), works(first, "run"), works(second, "run")}, [4]bool{false, true, true, shared})
	}
}

func TestSeveralClientsShareOneConnectionToTheGame(t *testing.T) {
	b, game, fake := attached(t, nil)
	fake.Handle("echo", func(r *bridgetest.Request) (any, error) { return r.Params, nil })
	bridge.Forward[map[string]int](b, game, bridge.Tool{Name: "echo"})
	s := serve(t, b, nil)
	var clients sync.WaitGroup
	for i := range 8 {
		client, args := bridgetest.Dial(t, s.transport()), fmt.Sprintf(`{"n":%d}`, i)
		clients.Go(func() { check.Equal(t, client.Call("echo", args), args) })
	}
	clients.Wait()
	check.Equal(t, fake.Connections(), 1)
}

func TestHostOriginTokenAndBodySizeAreChecked(t *testing.T) {
	s := serve(t, newBridge(t, nil), &bridge.HTTPOptions{Token: "sesame", Origins: []string{"https://friend.example"}})
	const auth, good = "Authorization", "Bearer sesame"
	for _, c := range []struct {
		want    int
		headers []string
	}{
		{200, []string{auth, good}},
		{200, []string{auth, "bearer sesame", "Origin", "https://friend.example"}},
		{200, []string{auth, good, "Origin", "http://" + s.addr}},
		{401, nil},
		{401, []string{auth, "Bearer sesam"}},
		{401, []string{auth, "Basic sesame"}},
		{401, []string{"Mcp-Protocol-Version", "2026-07-28"}},
		{403, []string{auth, good, "Origin", "https://stranger.example"}},
		{403, []string{auth, good, "Origin", "http://localhost:1"}},
		{403, []string{auth, good, "Origin", "null"}},
		{403, []string{auth, good, "Host", "stranger.example"}},
		{403, []string{auth, good, "Host", "stranger.example", "Mcp-Protocol-Version", "2026-07-28"}},
	} {
		if got, _ := s.post(initialize, c.headers...); got != c.want {
			t.Errorf("%q: got %d, want %d", c.headers, got, c.want)
		}
	}
	recorder, req := httptest.NewRecorder(), s.request(initialize+strings.Repeat(" ", 4<<20))
	newBridge(t, nil).HTTPHandler(nil).ServeHTTP(recorder, req)
	check.Equal(t, recorder.Code, http.StatusRequestEntityTooLarge)
}

// wide claims to be on every interface, and is on loopback.
type wide struct{ net.Listener }

func (wide) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero, Port: 1} }

func TestOtherMachinesAreServedOnlyWithATokenOrOnRequest(t *testing.T) {
	check.Says(t, newBridge(t, nil).Serve(t.Context(), wide{listen(t)}, nil), "other machines can reach")

	for opts, want := range map[*bridge.HTTPOptions]int{nil: 403, {Token: "sesame"}: 200, {InsecureNoAuth: true}: 200} {
		recorder, req := httptest.NewRecorder(), (&server{t: t, addr: "192.0.2.1"}).request(initialize, "Authorization", "Bearer sesame")
		arrived := context.WithValue(req.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)})
		newBridge(t, nil).HTTPHandler(opts).ServeHTTP(recorder, req.WithContext(arrived))
		check.Equal(t, recorder.Code, want)
	}
}

func TestSessionsAreBounded(t *testing.T) {
	s := serve(t, newBridge(t, nil), &bridge.HTTPOptions{MaxSessions: 1})
	_, id := s.post(initialize)
	refused, _ := s.post(initialize)
	served, _ := s.post(`{"jsonrpc":"2.0","id":1,"method":"ping"}`, "Mcp-Session-Id", id)
	check.Equal(t, [2]int{refused, served}, [2]int{503, 200})
}

func TestIdleSessionsExpire(t *testing.T) {
	b := newBridge(t, nil)
	s := serve(t, b, &bridge.HTTPOptions{SessionTimeout: 50 * time.Millisecond})
	_, id := s.post(initialize)
	for session := range b.Server().Sessions() {
		_ = session.Wait()
	}
	status, _ := s.post(`{"jsonrpc":"2.0","id":1,"method":"ping"}`, "Mcp-Session-Id", id)
	check.Equal(t, status, http.StatusNotFound)
}

func TestStoppingLetsCallsFinishAndIsNotHeldUpByStreams(t *testing.T) {
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		b := newBridge(t, nil)
		begun, release := addBlocking(b, "wait")
		addText(b, bridge.Tool{Name: "hi"}, "")
		s := serve(t, b, nil)
		session, _ := listening(t, s.transport(), &mcp.ClientSessionOptions{ProtocolVersion: version})
		go func() {
			<-begun
			go func() { _ = s.stop() }()
			for err := error(nil); err == nil; time.Sleep(time.Millisecond) {
				_, err = try(t, b, "hi", "") // fails once the bridge is stopping
			}
			release()
		}()

		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "wait"})
		if err != nil || result.IsError {
			t.Errorf("%s: %v, %v", version, result, err)
		}
		check.Equal(t, s.stop(), nil)
	}
}

func TestAnHTTPClientThatNeverReadsBlocksNoOtherAndIsDropped(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a write to time out")
	}
	b := newBridge(t, &bridge.Options{MaxCalls: 1, MaxResultBytes: -1})
	ran := make(chan none)
	bridge.Add(b, bridge.Tool{Name: "big"}, func(context.Context, none) (string, error) {
		close(ran)
		return strings.Repeat("x", 16<<20), nil
	})
	addText(b, bridge.Tool{Name: "hi"}, "hello")
	handler, dropped := b.HTTPHandler(&bridge.HTTPOptions{WriteTimeout: time.Second}), make(chan none)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if handler.ServeHTTP(w, r); r.Header.Get("Deaf") != "" {
			close(dropped)
		}
	}))
	defer web.Close()
	defer b.Close()
	s := &server{t: t, addr: web.Listener.Addr().String()}
	_, id := s.post(initialize)
	conn, err := net.Dial("tcp", s.addr)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	check.Equal(t, s.request(callLine(1, "big", ""), "Mcp-Session-Id", id, "Deaf", "yes").Write(conn), nil)
	<-ran

	check.Equal(t, bridgetest.Dial(t, s.transport()).Call("hi", ""), "hello")
	<-dropped
}

func TestAListedOriginPassesABrowsersPreflight(t *testing.T) {
	handler := newBridge(t, nil).HTTPHandler(&bridge.HTTPOptions{Token: "sesame", Origins: []string{"https://friend.example"}})
	for origin, want := range map[string]string{"https://friend.example": "204 https://friend.example authorization", "https://stranger.example": "403  "} {
		recorder, req := httptest.NewRecorder(), httptest.NewRequest(http.MethodOptions, "/mcp", nil)
		req.Header.Set("Origin", origin)
		req.Header.Set("Access-Control-Request-Headers", "authorization")
		handler.ServeHTTP(recorder, req)
		allow := recorder.Header()
		check.Equal(t, fmt.Sprint(recorder.Code, " ", allow.Get("Access-Control-Allow-Origin"), " ", allow.Get("Access-Control-Allow-Headers")), want)
	}
}

func TestAMistakeMadeWhileServingCostsOnlyThatTool(t *testing.T) {
	b := newBridge(t, nil)
	addText(b, bridge.Tool{Name: "hi"}, "hello")
	client := bridgetest.Dial(t, serve(t, b, nil).transport())
	addText(b, bridge.Tool{Name: "hi"}, "again")
	check.Says(t, b.Err(), `"hi"`)
	check.Equal(t, client.Call("hi", ""), "hello")
}

func TestAStreamThatIsOnlyAShortReplyHasALength(t *testing.T) {
	b := newBridge(t, nil)
	bridge.Add(b, bridge.Tool{Name: "job"}, func(ctx context.Context, _ none) (string, error) {
		bridge.Report(ctx, link.Progress{Done: 1})
		return "done", nil
	})
	s := serve(t, b, nil)
	_, id := s.post(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`)
	for meta, events := range map[string]int{`{}`: 1, `{"progressToken":1}`: 2} {
		resp, err := oneShot.Do(s.request(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"job","_meta":`+meta+`}}`, "Mcp-Session-Id", id))
		check.Equal(t, err, nil)
		body, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		check.Equal(t, err, nil)
		check.Says(t, string(body), "done")
		check.Equal(t, strings.Count(string(body), "data: "), events)
		check.Equal(t, resp.ContentLength > 0, events == 1)
	}
}
