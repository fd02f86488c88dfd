package link_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

// A scriptedGame runs serve on each in-memory connection, so it suits synctest.
type scriptedGame func(transport.Conn)

func (scriptedGame) String() string { return "the script" }

func (serve scriptedGame) Dial(context.Context) (transport.Conn, error) {
	ours, theirs := net.Pipe()
	go func() {
		defer theirs.Close()
		serve(transport.NewConn(theirs, framing.Lines))
	}()
	return transport.NewConn(ours, framing.Lines), nil
}

// answering returns a game that passes each message to answer, in turn.
func answering(answer func(msg string, say func(...string))) scriptedGame {
	return func(c transport.Conn) {
		for msg, err := c.Receive(); err == nil; msg, err = c.Receive() {
			answer(string(msg), func(lines ...string) {
				for _, line := range lines {
					_ = c.Send([]byte(line)) // the next Receive fails too
				}
			})
		}
	}
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

func webGame(t *testing.T, status int, body string) *transport.HTTP {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return &transport.HTTP{URL: server.URL}
}

type (
	badEncoder struct{ link.Format }
	badDecoder struct{ link.Format }
	dialFunc   func() (transport.Conn, error)
)

func (badEncoder) Encode(raw, link.Request) ([]byte, error)     { panic("oops") }
func (badDecoder) Decode([]byte) (link.Message, error)          { panic("oops") }
func (dialFunc) String() string                                 { return "a function" }
func (f dialFunc) Dial(context.Context) (transport.Conn, error) { return f() }

func TestOnlyWhatMayPassIsTemporary(t *testing.T) {
	once := &link.Options{ConnectWait: -1, Hold: -1}
	saying := func(text string) scriptedGame { return answering(func(_ string, say func(...string)) { say(text) }) }
	failing := func(err error) dialFunc { return func() (transport.Conn, error) { return nil, err } }
	loading := &link.Options{Handshake: func(context.Context, *link.Session) error { return &link.GameError{Message: "loading"} }}
	closed := link.New(saying("{}"), echoFormat, nil)
	closed.Close()
	for name, c := range map[string]struct {
		link      *link.Link
		kind      error
		temporary bool
	}{
		"no game":             {link.New(failing(io.EOF), echoFormat, once), link.ErrNotSent, true},
		"a refused handshake": {link.New(saying("{}"), echoFormat, loading), link.ErrNotSent, true},
		"a drop":              {link.New(scriptedGame(func(c transport.Conn) { _, _ = c.Receive() }), echoFormat, nil), link.ErrDropped, true},
		"a proxy":             {link.Post(webGame(t, 502, ""), echoFormat, nil), link.ErrOutcomeUnknown, true},

		"a rejection":          {link.New(failing(transport.ErrRejected), echoFormat, nil), link.ErrNotSent, false},
		"no framing":           {link.New(&transport.Socket{Addr: "x:1"}, echoFormat, once), link.ErrNotSent, false},
		"a closed link":        {closed, link.ErrNotSent, false},
		"no route":             {link.Routes(webGame(t, 200, ""), nil, link.Format{}, nil), link.ErrNotSent, false},
		"no encoding":          {link.New(saying("{}"), link.Format{IDKey: "id"}, nil), link.ErrNotSent, false},
		"garbage":              {link.New(saying("}"), echoFormat, nil), link.ErrOutcomeUnknown, false},
		"garbage over HTTP":    {link.Post(webGame(t, 200, "{"), echoFormat, nil), link.ErrOutcomeUnknown, false},
		"a panic in Encode":    {link.New(saying("{}"), badEncoder{}, nil), link.ErrNotSent, false},
		"a panic in Decode":    {link.New(saying("{}"), badDecoder{}, nil), link.ErrDropped, false},
		"the same over HTTP":   {link.Post(webGame(t, 200, "{}"), badDecoder{}, nil), link.ErrOutcomeUnknown, false},
		"a panic in Transport": {link.New(dialFunc(func() (transport.Conn, error) { panic("oops") }), echoFormat, once), link.ErrNotSent, false},
	} {
		t.Run(name, func(t *testing.T) {
			got := echo(t.Context(), closing(t, c.link), "1")
			got.fails(t, c.kind)
			var failure *link.Failure
			if !errors.As(got.err, &failure) || failure.Temporary != c.temporary {
				t.Errorf("%v: want Temporary to be %t", got.err, c.temporary)
			}
		})
	}
}

func TestMistakesInTheWiringAreFoundWithNoCall(t *testing.T) {
	web := &transport.HTTP{URL: "http://game.invalid"}
	for want, l := range map[string]*link.Link{
		"Framing":    link.New(&transport.Socket{Addr: "x:1"}, echoFormat, nil),
		"want a URL": link.Post(&transport.HTTP{URL: "game"}, echoFormat, nil),
		`"look"`:     link.Routes(web, map[string]string{"look": "/look"}, link.Format{}, nil),
	} {
		if err := l.Err(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	l := link.Routes(web, map[string]string{"look": "GET /look"}, link.Format{}, nil)
	equal(t, "a sound link", errors.Join(l.Err(), l.CheckMethod("look", nil), link.Post(web, echoFormat, nil).CheckMethod("any", nil)), nil)
	equal(t, "no route", fmt.Sprint(l.CheckMethod("jump", nil)), `the link has no route for "jump"; add one`)
}

func TestATimeoutTellsAWorkingGameFromAStalledOne(t *testing.T) {
	for reports, want := range map[int]string{20: "still working on the call after 10s", 1: "not answering"} {
		synctest.Test(t, func(t *testing.T) {
			game := answering(func(_ string, say func(...string)) {
				for range reports {
					say(`{"event":"progress"}`)
					time.Sleep(900 * time.Millisecond)
				}
			})
			l := closing(t, link.New(game, link.Format{Event: "event", ProgressEvent: "progress"}, nil))
			echo(within(t, 10*time.Second), l, "1").fails(t, link.ErrOutcomeUnknown, want)
			synctest.Wait()
			equal(t, "silent", l.Status().State == link.StateSilent, reports == 1)
			equal(t, "the age of the error", time.Since(l.Status().LastErrorAt), 0)
			time.Sleep(time.Minute)
		})
	}
}

func TestRivalBridgesBackOffAndNameTheCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var newest transport.Conn
		evictions := 0
		game := scriptedGame(func(c transport.Conn) {
			mu.Lock()
			if newest != nil {
				newest.Close()
				evictions++
			}
			newest = c
			mu.Unlock()
			answering(func(msg string, say func(...string)) { say(msg) })(c)
		})
		opts := &link.Options{Handshake: hello}
		rivals := []*link.Link{closing(t, link.New(game, echoFormat, opts)), closing(t, link.New(game, echoFormat, opts))}
		for _, l := range rivals {
			equal(t, "connecting", l.Connect(t.Context()), nil)
			time.Sleep(8 * time.Millisecond)
		}
		time.Sleep(time.Minute)
		synctest.Wait()
		mu.Lock()
		if evictions > 20 {
			t.Errorf("%d evictions in an idle minute", evictions)
		}
		mu.Unlock()
		if rivals[0].Status().State == link.StateConnected {
			rivals[0] = rivals[1]
		}
		if s := rivals[0].Status(); s.State != link.StateRejected || !strings.Contains(s.LastError.Error(), "another bridge") {
			t.Errorf("got %+v", s)
		}
		takes(t, 0, func() { echo(t.Context(), rivals[0], "1").is(t, "1") })
	})
}

func TestTwoRunsDoNotStartFromTheSameID(t *testing.T) {
	firsts := map[string]bool{}
	for range 4 {
		game := answering(func(msg string, say func(...string)) {
			firsts[msg] = true
			say(msg)
		})
		echo(t.Context(), closing(t, link.New(game, echoFormat, nil)), "1").is(t, "1")
	}
	if len(firsts) < 3 {
		t.Errorf("a reply to an earlier run would answer this one: %v", firsts)
	}
}

func TestACodeWrittenAsAFloatIsAnInteger(t *testing.T) {
	msg, err := link.JSONRPC().Decode([]byte(`{"id":1,"error":{"code":-32000.0}}`))
	equal(t, "code", fmt.Sprint(msg.Err.Code, err), "-32000<nil>")
}

func TestRepairKnowsHowCRuntimesPrintWhatIsNotFinite(t *testing.T) {
	for want, spellings := range map[string]string{
		"Infinity":  "1.#INF 1.#INF00 1.#INF00e+000 1.#J 1.#IO ∞",
		"-Infinity": "-1.#INF -1.#INF00 -∞",
		"NaN":       "-1.#IND -1.#IND00 1.#QNAN 1.#QNAN0 1.#SNAN 1.#R -1.#J 1.$ -nan(ind) nan(snan) nan(0x8000) NaNQ sNaN",
	} {
		for spelling := range strings.FieldsSeq(spellings) {
			got, _ := link.Repair([]byte(`{"x":` + spelling + `,"y":[1,null]}`))
			equal(t, spelling, string(got), `{"x":`+strconv.Quote(want)+`,"y":[1,null]}`)
		}
	}
}
