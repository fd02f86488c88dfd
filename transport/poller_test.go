package transport_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
)

// A pollingGame is the game's side of the wire, as the manual gives it.
type pollingGame struct {
	ctx          context.Context
	client       *http.Client
	url, session string
	header       http.Header
}

// newPolling opens p on a port of its own, and returns a game with no session.
func newPolling(t testing.TB, p *transport.Poller) *pollingGame {
	p.Addr = "127.0.0.1:0"
	if p.Silence == 0 {
		p.Silence = patience
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, _ = p.Dial(ended)
	g := &pollingGame{ctx: t.Context(), client: &http.Client{Transport: new(http.Transport)}, url: "http://" + p.String(), header: http.Header{}}
	t.Cleanup(func() { p.Close(); g.client.CloseIdleConnections() })
	return g
}

func (g *pollingGame) request(method, target, body string) (status int, reply string) {
	req := must(http.NewRequestWithContext(g.ctx, method, g.url+target, strings.NewReader(body)))
	req.Header = g.header
	resp, err := g.client.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text)
}

func (g *pollingGame) post(target, body string) (status int, reply string) {
	join := "?"
	if strings.Contains(target, "?") {
		join = "&"
	}
	return g.request("POST", target+join+"session="+g.session, body)
}

func (g *pollingGame) want(t testing.TB, target, body string, status int, words string) string {
	t.Helper()
	got, reply := g.post(target, body)
	if got != status || !strings.Contains(reply, words) {
		t.Fatalf("%s gave %d %q; want %d with %q", target, got, reply, status, words)
	}
	return reply
}

func (g *pollingGame) open(t testing.TB) {
	t.Helper()
	g.session = g.want(t, "/open", "", 200, "")
}

// serve answers each batch until the session ends.
func (g *pollingGame) serve(answer func(lines string) string) {
	for status, lines := 204, ""; status == 200 || status == 204; {
		if status, lines = g.post("/poll", ""); status == 200 {
			g.post("/send", answer(lines))
		}
	}
}

func same(lines string) string { return lines }

func pollerGame(t *testing.T, role string) transport.Transport {
	p := new(transport.Poller)
	g := newPolling(t, p)
	switch g.open(t); role {
	case echoes:
		go g.serve(same)
	case parts:
		go func() { g.post("/send", "bye\n"); g.post("/open", "") }()
	}
	return p
}

func offer(conn transport.Conn, msg string) (withdraw func() bool) {
	return must(conn.(transport.Offerer).Offer([]byte(msg)))
}

func TestAPollGetsEachMessageOnceAndNoneThatWasWithdrawn(t *testing.T) {
	p := new(transport.Poller)
	g := newPolling(t, p)
	g.open(t)
	conn := dial(t, p)
	first, second := offer(conn, "a"), offer(conn, "b")
	send(t, conn, "c")
	if !second() || g.want(t, "/poll", "", 200, "") != "a\nc\n" || first() {
		t.Error("want b withdrawn, and a and c taken")
	}
	g.want(t, "/poll?wait=0", "", 204, "")

	last := offer(conn, "d")
	conn.Close()
	if g.want(t, "/poll", "", 410, "/open"); !last() {
		t.Error("what the game never took counts as taken")
	}
	g.open(t)
	g.want(t, "/poll?wait=0.01", "", 204, "")
}

func TestASecondGameCannotPollUntilTheFirstHasGone(t *testing.T) {
	p := new(transport.Poller)
	first := newPolling(t, p)
	second := *first
	first.open(t)
	conn := dial(t, p)
	send(t, conn, "mine")
	second.want(t, "/open", "", 409, "another game")
	second.want(t, "/poll", "", 410, "")
	second.want(t, "/send", "forged\n", 410, "")
	first.want(t, "/poll", "", 200, "mine")

	// It goes by hanging up on a poll, which must first have arrived.
	ended := start(func() error { return receiveError(conn) })
	check.Eventually(t, "the session is over", func() bool {
		first.ctx = within(t, 100*time.Millisecond)
		first.post("/poll?wait=20", "")
		return len(ended) > 0
	})
	wantError(t, <-ended, io.EOF)
	second.open(t)
}

func TestAGameIsGoneOnlyWhenItsPollsStop(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	t.Parallel()
	// A loaded machine may need longer between opening and polling.
	for silence := 50 * time.Millisecond; ; silence *= 2 {
		p := &transport.Poller{Silence: silence}
		g := newPolling(t, p)
		g.open(t)
		if status, _ := g.post("/poll?wait="+strings.TrimSuffix((time.Second+2*silence).String(), "s"), ""); status == 204 {
			wantError(t, receiveError(dial(t, p)), nil, "has not polled")
			return
		} else if silence > 5*time.Second {
			t.Fatalf("a waiting poll got %d", status)
		}
	}
}

func TestAPollerHasTheListenersGuards(t *testing.T) {
	wantError(t, (&transport.Poller{Addr: ":0"}).Err(), nil, "set a token")
	wantError(t, new(transport.Poller).Err(), nil, "Poller.Addr")

	p := &transport.Poller{Token: "key", Origins: []string{"http://localhost:5173"}}
	g := newPolling(t, p)
	g.want(t, "/open", "", 401, "token")
	_, err := p.Dial(within(t, 0))
	wantError(t, err, nil, "wrong token")
	g.header.Set("Origin", "http://page.test")
	g.want(t, "/open?token=key", "", 403, "origin")
	g.header = http.Header{"Origin": {"http://localhost:5173"}, "Authorization": {"Bearer key"}}
	if status, _ := g.request("GET", "/open", ""); status != 404 {
		t.Errorf("a GET, which any page can send, gave %d", status)
	}
	g.open(t)
	for _, wait := range []string{"-1", "21", "NaN", "soon"} {
		g.want(t, "/poll?wait="+wait, "", 400, "from 0 to 20")
	}
}

func TestAFaultyPostEndsTheSession(t *testing.T) {
	for body, kind := range map[string]error{"cut": io.ErrUnexpectedEOF, "too long\n": framing.ErrTooLarge} {
		p := &transport.Poller{Max: 5}
		g := newPolling(t, p)
		g.open(t)
		g.want(t, "/send", body, 400, "")
		wantError(t, receiveError(dial(t, p)), kind)
	}
}
