package bridgetest

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/clients"
)

// A Client is go-sdk's MCP client, connected for the length of a test. Its
// methods may be called concurrently.
type Client struct {
	*mcp.ClientSession
	t testing.TB
}

// Connect serves b as it would be over stdio, and returns its client. The bridge
// is closed when the test ends.
func Connect(t testing.TB, b *bridge.Bridge) *Client {
	t.Helper()
	if err := b.Err(); err != nil {
		t.Fatal(err)
	}
	requests, toBridge := io.Pipe()
	fromBridge, replies := io.Pipe()
	served := make(chan error)
	go func() { served <- b.ServeStream(context.Background(), requests, replies) }()
	t.Cleanup(func() {
		b.Close() // ServeStream returns the same error
		requests.Close()
		if err := <-served; err != nil {
			t.Errorf("serving the bridge: %v", err)
		}
	})
	return Dial(t, &mcp.IOTransport{Reader: fromBridge, Writer: toBridge})
}

// Dial returns a client over any transport, such as an
// [mcp.StreamableClientTransport].
func Dial(t testing.TB, transport mcp.Transport) *Client {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bridgetest", Version: "1"}, nil).Connect(t.Context(),
		transport, nil)
	if err != nil {
		t.Fatalf("connecting to the bridge: %v", err)
	}
	t.Cleanup(func() { session.Close() })
	return &Client{session, t}
}

// Start runs a bridge program that serves stdio, and returns its client. The
// program's standard error goes to the test's log.
func Start(t testing.TB, program string, args ...string) *Client {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Stderr = t.Output()
	return Dial(t, &mcp.CommandTransport{Command: cmd})
}

// Build compiles a main package, such as ".", and returns the program's path.
// The program has no debugging information. Except on Windows, Go's build cache
// keeps it, so other tests and later runs get a copy until its source changes.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "bridge")
	// Linking is the cost, and go run caches what it links, while go build does not.
	cmd := exec.Command("go", "run", "-buildvcs=false", "-exec", "cp", pkg, program)
	if runtime.GOOS == "windows" {
		program += ".exe"
		cmd = exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, pkg)
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("go build %s: %v\n%s", pkg, err, out)
	}
	return program
}

// Call calls a tool with arguments in JSON, or none, and returns the text of its
// result, without notices. The test fails unless the call succeeds.
func (c *Client) Call(tool, args string) string {
	c.t.Helper()
	return c.expect(false, tool, args)
}

// CallError is like [Client.Call] for a call that must fail as a tool result.
func (c *Client) CallError(tool, args string) string {
	c.t.Helper()
	return c.expect(true, tool, args)
}

func (c *Client) expect(isError bool, tool, args string) string {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{
		Name: tool, Arguments: json.RawMessage(cmp.Or(args, "{}")),
	})
	if err != nil {
		c.t.Errorf("%s %.200s: %v", tool, args, err)
		return ""
	}
	var text strings.Builder
	for _, content := range result.Content {
		if t, ok := content.(*mcp.TextContent); ok && t.Meta[clients.NoticeKey] == nil {
			text.WriteString(t.Text)
		}
	}
	if result.IsError != isError {
		c.t.Errorf("%s %.200s: isError is %t, with the text: %.2000s", tool, args, result.IsError, &text)
	}
	return text.String()
}

// ToolNames returns the names that tools/list gives.
func (c *Client) ToolNames() []string {
	c.t.Helper()
	var names []string
	for tool, err := range c.Tools(c.t.Context(), nil) {
		if err != nil {
			c.t.Errorf("tools/list: %v", err)
			break
		}
		names = append(names, tool.Name)
	}
	return names
}
