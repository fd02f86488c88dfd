package fieldtest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

// programVariable makes the test binary a bridge to the game at its value.
const programVariable = "FIELDTEST_GAME"

func program() {
	cli.Main(cli.App{Name: "chatty", Game: os.Getenv(programVariable), Setup: func(b *bridge.Bridge, env cli.Env) error {
		fmt.Println("a banner")
		tcp := transport.TCP(env.Addr, framing.LittleEndian32)
		game := b.Attach("game", link.New(tcp, link.JSONRPC(), &link.Options{Logger: env.Logger, Hold: time.Hour}))
		bridge.Add(b, bridge.Tool{Name: "look", Timeout: time.Hour}, func(ctx context.Context, _ struct{}) (string, error) {
			fmt.Println("a stray print")
			return bridge.Call[string](ctx, game, "look", nil)
		})
		return nil
	}})
}

// A process is the program, with a client on its standard streams.
type process struct {
	*bridgetest.Client
	stdin          io.Closer
	stdout         io.Closer
	output, errors transcript
	exited         chan error
}

func start(t *testing.T, game *bridgetest.Game) *process {
	self, err := os.Executable()
	noError(t, err)
	stdout, childsEnd, err := os.Pipe()
	noError(t, err)
	defer childsEnd.Close()

	p := &process{stdout: stdout, exited: make(chan error, 1)}
	cmd := exec.CommandContext(t.Context(), self, "--log-level", "debug")
	cmd.Env = append(os.Environ(), programVariable+"="+game.Addr())
	cmd.Stdout, cmd.Stderr = childsEnd, &p.errors
	stdin, err := cmd.StdinPipe()
	noError(t, err)
	noError(t, cmd.Start())
	go func() { p.exited <- cmd.Wait() }()

	p.stdin = stdin
	p.Client = bridgetest.Dial(t, &mcp.IOTransport{Reader: io.NopCloser(io.TeeReader(stdout, &p.output)), Writer: stdin})
	t.Cleanup(func() { stdout.Close() })
	return p
}

// A transcript is a buffer that may be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func TestPrintsAndLogsStayOutOfTheProtocol(t *testing.T) {
	game := newGame(t)
	game.Reply("look", `"a cave"`)
	p := start(t, game)

	check.Equal(t, p.Call("look", ""), "a cave")
	p.stdin.Close()
	noError(t, await(t, p.exited))
	check.Says(t, p.errors.String(), "a banner", "a stray print", "connected to the game")
	for line := range strings.Lines(p.output.String()) {
		check.Equal(t, json.Valid([]byte(line)), true)
	}
}

func TestTheProcessEndsWithItsClientEvenWhileACallWaitsForTheGame(t *testing.T) {
	game := newGame(t)
	game.Reply("look", `"a cave"`)
	p := start(t, game)
	p.Call("look", "")
	game.Stop()
	check.Eventually(t, "the game is missed", func() bool { return strings.Contains(p.errors.String(), "lost the game") })
	go func() { _, _ = p.CallTool(t.Context(), &mcp.CallToolParams{Name: "look"}) }() // no answer will come
	check.Eventually(t, "the call has begun", func() bool { return strings.Count(p.errors.String(), "a stray print") == 2 })

	p.stdin.Close()
	p.stdout.Close()
	noError(t, await(t, p.exited))
}
