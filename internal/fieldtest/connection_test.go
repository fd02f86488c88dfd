package fieldtest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

func TestTheBridgeMayStartBeforeTheGame(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	game := newGame(t)
	game.Reply("look", `"a cave"`)
	game.Stop()
	client := connect(t, game.Link(&link.Options{Hint: "Start Caves with the mod on."}), "look")

	check.Equal(t, slices.Contains(client.ToolNames(), "look"), true)
	check.Says(t, client.CallError("look", ""), "not sent", game.Addr(), "Start Caves with the mod on.")
	game.Start()
	check.Equal(t, client.Call("look", ""), "a cave")
}

func TestAReloadFailsTheCallInFlightAndHoldsTheNextUntilANewHandshake(t *testing.T) {
	game := newGame(t)
	game.Reply("hello", "{}")
	game.Reply("look", `"a cave"`)
	game.Inject("look", bridgetest.Stall)
	l := game.Link(&link.Options{ConnectWait: -1, Handshake: func(ctx context.Context, s *link.Session) error {
		_, err := s.Call(ctx, link.Request{Method: "hello"})
		return err
	}})
	client := connect(t, l, "look")

	inFlight := background(client.CallError, "look", `{"timeout":3600}`)
	game.Wait(2)
	game.Stop()
	check.Says(t, await(t, inFlight), "outcome unknown", "connection was lost")
	check.Equal(t, slices.Contains(client.ToolNames(), "look"), true)

	check.Eventually(t, "the game is missed", func() bool { return l.Status().State == link.StateDown })
	held := background(client.Call, "look", "")
	check.Eventually(t, "the call waits", func() bool { return l.Status().InFlight == 1 })
	game.Start()
	check.Equal(t, await(t, held), "a cave")
	check.Equal(t, game.Wait(3).Method, "hello")
}

func TestASilentGameIsToldFromAnAbsentOneAndTheNextCallWorks(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	game := newGame(t)
	game.Inject("save", bridgetest.Stall)
	game.Reply("look", `"a cave"`)
	client := connect(t, game.Link(nil), "save", "look")

	check.Says(t, timeOut(t, client, "save"), "outcome unknown", "connected but not answering", "paused")
	check.Says(t, client.Call("game_status", ""), "connected, not answering")
	check.Equal(t, client.Call("look", ""), "a cave")
}

func TestAModOfAnotherVersionIsNamedUntilItIsUpdated(t *testing.T) {
	game := newGame(t)
	game.Reply("version", "1")
	game.Reply("look", `"a cave"`)
	client := connect(t, game.Link(&link.Options{Handshake: func(ctx context.Context, s *link.Session) error {
		version, err := s.Call(ctx, link.Request{Method: "version"})
		if err == nil && string(version) != "2" {
			err = fmt.Errorf("the mod speaks protocol %s and this bridge 2", version)
		}
		return err
	}}), "look")

	check.Says(t, client.CallError("look", ""), "not sent", "protocol 1 and this bridge 2")
	check.Equal(t, game.Runs("look"), 0)
	game.Reply("version", "2")
	check.Equal(t, client.Call("look", ""), "a cave")
}

func TestACallThatNamesNoneOfSeveralGamesGoesToNone(t *testing.T) {
	host, guest := newGame(t), newGame(t)
	host.Reply("quit", `"host"`)
	guest.Reply("quit", `"guest"`)
	b := bridge.New("test", nil)
	games := b.AttachEach(map[string]string{"host": host.Addr(), "guest": guest.Addr()}, func(addr string) bridge.Caller {
		return link.New(transport.TCP(addr, framing.LittleEndian32), link.JSONRPC(), nil)
	})
	bridge.Forward[struct{}](b, games, bridge.Tool{Name: "quit"})
	client := bridgetest.Connect(t, b)

	check.Says(t, client.CallError("quit", ""), "not sent", "guest, host")
	check.Equal(t, client.Call("quit", `{"game":"guest"}`), "guest")
	check.Says(t, client.CallError("quit", ""), "not sent") // the last choice is not kept
	check.Equal(t, [2]int{host.Runs("quit"), guest.Runs("quit")}, [2]int{0, 1})
}

func TestLocalhostFindsAGameOnEitherLoopbackAddress(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		t.Run(host, func(t *testing.T) {
			port, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
			if err != nil {
				t.Skipf("this machine lacks the address: %v", err)
			}
			_, number, _ := net.SplitHostPort(port.Addr().String())
			if host == "::1" {
				refuseOnIPv4(t, number)
			}
			game := &httptest.Server{Listener: port, Config: &http.Server{Handler: replying(`"a cave"`)}}
			game.Start()
			defer game.Close()
			client := connect(t, link.Post(&transport.HTTP{URL: "http://localhost:" + number}, link.Format{}, nil), "look")

			check.Equal(t, client.Call("look", ""), "a cave")
		})
	}
}

// refuseOnIPv4 takes a port on 127.0.0.1 without listening, so that no other
// program is found there.
func refuseOnIPv4(t *testing.T, number string) {
	port, err := net.Listen("tcp", "127.0.0.1:"+number)
	if err != nil {
		t.Skipf("another program has the port: %v", err)
	}
	defer port.Close()
	near, err := net.Dial("tcp", port.Addr().String())
	noError(t, err)
	t.Cleanup(func() { near.Close() })
	far, err := port.Accept()
	noError(t, err)
	t.Cleanup(func() { far.Close() })
}

func replying(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func TestAWebPageCannotReachTheGameThroughTheBridge(t *testing.T) {
	game := newGame(t)
	game.Reply("eval", "1")
	b, _ := forwarding(game.Link(nil), "eval")
	web := httptest.NewServer(b.HTTPHandler(nil))
	defer web.Close()
	defer b.Close()
	from := func(origin string) error {
		page := &http.Client{Transport: withOrigin{origin, web.Client().Transport}}
		session, err := newClient(nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: web.URL, HTTPClient: page}, nil)
		if err != nil {
			return err
		}
		defer session.Close()
		_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "eval"})
		return err
	}

	check.Says(t, fmt.Sprint(from("https://stranger.example")), "Forbidden")
	check.Equal(t, game.Runs("eval"), 0)
	noError(t, from(web.URL))
	check.Equal(t, game.Runs("eval"), 1)
}

type withOrigin struct {
	origin string
	next   http.RoundTripper
}

func (o withOrigin) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Origin", o.origin)
	return o.next.RoundTrip(r)
}
