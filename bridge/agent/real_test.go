package agent_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/agent"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
)

func TestARealLlamaServer(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a real server")
	}
	if _, err := exec.LookPath("llama-server"); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("llama-server is not on PATH")
	}
	dir, port := modelFolder(t), freePort(t)
	cmd := exec.Command("llama-server", "-m", "tiny.gguf", "--host", "127.0.0.1", "--port", port, "-t", "1", "-np", "1", "-c", "8192")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "LLAMA_CACHE="+dir)
	url := startServer(t, cmd, port)

	for _, api := range []agent.API{agent.Llama, agent.OpenAI} {
		t.Run(string(api), func(t *testing.T) { testRealServer(t, &agent.Server{URL: url, API: api}) })
	}
	_, err := (&agent.Server{URL: url, API: agent.Ollama, Model: "tiny"}).Complete(t.Context(), hello)
	check.Says(t, err, "HTTP 404", "choice of API")
}

func modelFolder(t *testing.T) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "tiny.gguf"), tinyModel(), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// startServer returns the server's URL once it answers, which may be before it has loaded.
func startServer(t *testing.T, cmd *exec.Cmd, port string) string {
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &log, &log, 10*time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	running, ended := context.WithCancel(context.Background())
	go func() {
		defer ended()
		_ = cmd.Wait() // it is ended by a signal
	}()
	t.Cleanup(func() {
		if cmd.Process.Signal(os.Interrupt) != nil {
			_ = cmd.Process.Kill() // Windows has no such signal
		}
		if <-running.Done(); t.Failed() {
			t.Logf("the server's log ends:\n%s", log.Bytes()[max(log.Len()-4000, 0):])
		}
	})
	server := &transport.HTTP{URL: "http://127.0.0.1:" + port}
	if bridge.Poll(running, func(ctx context.Context) (bool, error) {
		_, _, err := server.Exchange(ctx, http.MethodGet, "/health", nil)
		return err == nil, nil
	}) != nil {
		t.Fatal("the server ended before it answered")
	}
	return server.URL
}

// awkward has what a server cannot turn into a grammar as it stands.
type awkward struct {
	Code  string         `json:"code" jsonschema:"pattern=^\\d*.*$,maxLength=4"`
	Note  string         `json:"note,omitempty" jsonschema:"maxLength=100000"`
	Count uint64         `json:"count,omitempty"`
	Any   any            `json:"any,omitempty"`
	Bag   map[string]any `json:"bag,omitempty"`
}

type step struct {
	Direction string `json:"direction" jsonschema:"enum=N,enum=S"`
	Paces     int    `json:"paces" jsonschema:"minimum=1,maximum=5"`
}

func testRealServer(t *testing.T, server *agent.Server) {
	// firstCommands takes turns until the model, which picks at random, gives a command.
	firstCommands := func(t *testing.T, b *bridge.Bridge) []agent.Result {
		defer b.Close()
		a := agent.New(b, server, &agent.Options{Constrain: true, MaxSteps: 1, MaxCommands: 2, MaxTokens: 4000, MaxHistoryBytes: -1})
		for range 50 {
			out, err := a.Take(t.Context(), agent.Turn{Prompt: "Go", Surroundings: tokens})
			if len(out.Results) > 0 {
				return out.Results
			}
			// By chance it may also say nothing, or never end.
			if err != nil && !errors.Is(err, agent.ErrCutOff) && !errors.Is(err, agent.ErrContextFull) {
				check.Says(t, err, "reply was empty")
			}
		}
		t.Fatal("the model gave no command")
		return nil
	}

	t.Run("a constrained model gives only valid commands", func(t *testing.T) {
		for range 5 {
			b := bridge.New("test", nil)
			bridge.Add(b, bridge.Tool{Name: "walk"}, func(context.Context, step) (string, error) { return "ok", nil })
			bridge.Add(b, bridge.Tool{Name: "rest"}, func(context.Context, struct{}) (string, error) { return "ok", nil })
			for _, r := range firstCommands(t, b) {
				if r.Text != "ok" {
					t.Errorf("%s %s: %v", r.Action, r.Parameters, r.Err)
				}
			}
		}
	})
	t.Run("an awkward schema still constrains", func(t *testing.T) {
		b := bridge.New("test", nil)
		bridge.Add(b, bridge.Tool{Name: "odd"}, func(context.Context, awkward) (string, error) { return "ok", nil })
		r := firstCommands(t, b)[0]
		equal(t, r.Action, "odd")
		check.Says(t, string(r.Parameters), `"code"`)
	})
	t.Run("a reply that is cut off runs nothing", func(t *testing.T) {
		w := newWorld(t, nil)
		_, err := agent.New(w.Bridge, server, &agent.Options{Constrain: true, MaxTokens: 10}).Take(t.Context(), agent.Turn{Prompt: "Go"})
		is(t, err, agent.ErrCutOff)
		equal(t, w.calls(), nil)
	})
	t.Run("the text of a reply arrives", func(t *testing.T) {
		text, err := server.Complete(t.Context(), agent.Request{Messages: hello.Messages, Schema: json.RawMessage(`{"enum":["hello"]}`)})
		is(t, err, nil)
		equal(t, strings.TrimSpace(text), `"hello"`)
	})
	if server.Model != "" && server.API == agent.OpenAI {
		return // Ollama cuts a long prompt there, and says nothing
	}
	t.Run("a full context is told apart", func(t *testing.T) {
		_, err := agent.New(newWorld(t, nil).Bridge, server, nil).Take(t.Context(), agent.Turn{Prompt: strings.Repeat("x", 20000)})
		is(t, err, agent.ErrContextFull)
	})
}
