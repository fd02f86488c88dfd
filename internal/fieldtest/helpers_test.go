package fieldtest

import (
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

func TestMain(m *testing.M) {
	if os.Getenv(programVariable) != "" {
		program()
	}
	goleak.VerifyTestMain(m)
}

// patience bounds a wait that only a failing test sits out.
const patience = 30 * time.Second

// anything is the arguments of a tool that takes any.
type anything = map[string]any

func newGame(t *testing.T) *bridgetest.Game {
	return bridgetest.NewGame(t, framing.LittleEndian32, link.JSONRPC())
}

// forwarding returns a bridge with a tool for each of the given methods.
func forwarding(caller bridge.Caller, methods ...string) (*bridge.Bridge, *bridge.Game) {
	b := bridge.New("test", nil)
	game := b.Attach("game", caller)
	for _, method := range methods {
		bridge.Forward[anything](b, game, bridge.Tool{Name: method, TimeoutArgument: "timeout", TimeoutMargin: -1})
	}
	b.AddStatus()
	b.AddReadResult()
	return b, game
}

// connect returns the client of a forwarding bridge.
func connect(t *testing.T, caller bridge.Caller, methods ...string) *bridgetest.Client {
	b, _ := forwarding(caller, methods...)
	return bridgetest.Connect(t, b)
}

func newClient(opts *mcp.ClientOptions) *mcp.Client {
	return mcp.NewClient(&mcp.Implementation{Name: "test"}, opts)
}

// listen is like [bridgetest.Connect], for a client that takes notifications.
func listen(t *testing.T, b *bridge.Bridge, opts *mcp.ClientOptions) *mcp.ClientSession {
	near, far := net.Pipe()
	served := make(chan error)
	go func() { served <- b.ServeStream(t.Context(), far, far) }()
	session, err := newClient(opts).Connect(t.Context(), &mcp.IOTransport{Reader: near, Writer: near}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	noError(t, err)
	t.Cleanup(func() {
		noError(t, <-served)
		far.Close()
		session.Close()
	})
	return session
}

// background starts a call, whose text comes on the channel.
func background(call func(tool, args string) string, tool, args string) <-chan string {
	text := make(chan string, 1)
	go func() { text <- call(tool, args) }()
	return text
}

func await[T any](t *testing.T, ch <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-ch:
	case <-time.After(patience):
		t.Fatal("nothing came")
	}
	return v
}

// timeOut calls a tool with a deadline that the game will miss, and returns the
// failure. On a busy machine the deadline may pass before the call is sent.
func timeOut(t *testing.T, client *bridgetest.Client, tool string) (text string) {
	t.Helper()
	check.Eventually(t, "the call was sent", func() bool {
		text = client.CallError(tool, `{"timeout":0.2}`)
		return !strings.HasPrefix(text, "not sent")
	})
	return text
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
