package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

// patience bounds a wait for something that should come at once.
const patience = 30 * time.Second

func TestMain(m *testing.M) {
	os.Unsetenv("GAMEBRIDGE_TOKEN")
	os.Exit(m.Run())
}

type spawnArgs struct {
	ID    uint64          `json:"id,omitempty" jsonschema_description:"Which one."`
	Name  string          `json:"name,omitempty"`
	Tame  bool            `json:"tame,omitempty"`
	Tags  []string        `json:"tags,omitempty" jsonschema:"maxItems=3"`
	Extra json.RawMessage `json:"extra,omitempty"`
	Pos   *struct {
		X float64 `json:"x"`
		Z float64 `json:"z,omitempty"`
	} `json:"pos,omitempty"`
	Dotted string `json:"pos.name,omitempty"`
}

// newGame returns a game that answers look and spawn.
func newGame(t *testing.T) *bridgetest.Game {
	game := bridgetest.NewGame(t, framing.LittleEndian32, link.JSONRPC())
	game.Reply("look", `{"room":"hall"}`)
	game.Reply("spawn", `"spawned"`)
	return game
}

// dial returns a link that tries once.
func dial(addr string, env cli.Env) bridge.Caller {
	return link.New(transport.TCP(addr, framing.LittleEndian32), link.JSONRPC(), &link.Options{Logger: env.Logger, ConnectWait: -1, Hold: -1})
}

// newApp returns a bridge with the tools look and spawn, and whatever more adds.
func newApp(addr string, more ...func(*bridge.Bridge, *bridge.Game)) cli.App {
	return appOver(addr, dial, more...)
}

func appOver(addr string, open func(string, cli.Env) bridge.Caller, more ...func(*bridge.Bridge, *bridge.Game)) cli.App {
	return cli.App{Name: "demo", Game: addr, NoBuiltIns: true, Setup: func(b *bridge.Bridge, env cli.Env) error {
		game := b.AttachEach(env.Games, func(addr string) bridge.Caller { return open(addr, env) })
		bridge.Forward[struct{}](b, game, bridge.Tool{Name: "look", Description: "Look around. It is free.", ReadOnly: true})
		bridge.Forward[spawnArgs](b, game, bridge.Tool{Name: "spawn", Description: "Add a creature."})
		for _, add := range more {
			add(b, game)
		}
		return nil
	}}
}

func announcing(b *bridge.Bridge, game *bridge.Game) {
	bridge.Announce(b, game, bridge.Catalog{Method: "list"})
}

// offline returns a bridge whose game is no socket, so that any address is harmless.
func offline() cli.App {
	return appOver("127.0.0.1:7000", func(addr string, _ cli.Env) bridge.Caller {
		return bridge.CallerFunc(func(context.Context, link.Request) (json.RawMessage, error) { return json.Marshal(addr) })
	})
}

// listen opens a loopback port for the length of the test.
func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

// vacantAddr returns an address that refuses connections. It is the near end of
// one of ours, so no other test can take the port.
func vacantAddr(t *testing.T) string {
	t.Helper()
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}
	conn, err := dialer.Dial("tcp", listen(t).Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}

func portOf(addr string) string { return addr[strings.LastIndex(addr, ":")+1:] }

func tempFile(t *testing.T, content string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// An output gathers what is written to it, from any goroutine.
type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// await returns the first match of pattern, once there is one.
func (o *output) await(t *testing.T, pattern string) string {
	t.Helper()
	re := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(patience); !re.MatchString(o.String()); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("no %q in:\n%s", pattern, o)
		}
	}
	return re.FindString(o.String())
}

// An outcome is how one run ended.
type outcome struct {
	t              *testing.T
	status         int
	stdout, stderr string
}

func run(t *testing.T, app cli.App, args ...string) outcome { return feed(t, app, "", args...) }

func feed(t *testing.T, app cli.App, stdin string, args ...string) outcome {
	return runIn(t.Context(), t, app, stdin, args...)
}

func runIn(ctx context.Context, t *testing.T, app cli.App, stdin string, args ...string) outcome {
	var stdout, stderr output
	status := cli.Run(ctx, app, args, cli.Streams{Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr})
	return outcome{t, status, stdout.String(), stderr.String()}
}

func (o outcome) exits(status int) outcome {
	o.t.Helper()
	if o.status != status {
		o.t.Errorf("the status is %d, want %d\nstdout: %.2000s\nstderr: %.2000s", o.status, status, o.stdout, o.stderr)
	}
	return o
}

// gives checks the whole of standard output.
func (o outcome) gives(want string) outcome {
	o.t.Helper()
	if o.stdout != want {
		o.t.Errorf("stdout is %.2000q, want %.2000q\nstderr: %.2000s", o.stdout, want, o.stderr)
	}
	return o
}

// spaces matches the padding of columns, which the checks ignore.
var spaces = regexp.MustCompile(` +`)

// prints checks for parts of standard output.
func (o outcome) prints(parts ...string) outcome {
	o.t.Helper()
	check.Says(o.t, spaces.ReplaceAllString(o.stdout, " "), parts...)
	return o
}

// says checks for parts of standard error.
func (o outcome) says(parts ...string) outcome {
	o.t.Helper()
	check.Says(o.t, spaces.ReplaceAllString(o.stderr, " "), parts...)
	return o
}

// omits checks that neither stream has any of the parts.
func (o outcome) omits(parts ...string) outcome {
	o.t.Helper()
	for _, part := range parts {
		if strings.Contains(o.stdout+o.stderr, part) {
			o.t.Errorf("%q is in:\n%s%s", part, o.stdout, o.stderr)
		}
	}
	return o
}
