package main

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport/link"

	"github.com/gamebridge/gamebridge/examples/godot/sim"
)

const (
	start    = "E:door_456,S:empty,W:trap_987,N:empty"
	opened   = "Opened door_456. You see E:empty,S:empty,W:trap_987,N:empty."
	openDoor = `{"action":"open_door","parameters":{"target":"door_456"}}`
)

// A program is the built bridge.
type program string

// run returns the program's output, and fails the test on another exit status.
func (p program) run(t *testing.T, status int, stdin string, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, log strings.Builder
	cmd := exec.CommandContext(t.Context(), string(p), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &log
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) || cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%q: %v, want status %d\n%s%s", args, err, status, &out, &log)
	}
	return out.String(), log.String()
}

func says(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in: %s", part, got)
		}
	}
}

func simulator(t *testing.T) string {
	server, err := sim.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return server.Addr()
}

// scripted starts a model server that gives replies in order. It returns the
// flags that lead to it, and the authorization and messages of each request.
func scripted(t *testing.T, replies ...string) (flags []string, requests <-chan string) {
	heard := make(chan string, len(replies))
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var req struct{ Messages []struct{ Content string } }
		if json.NewDecoder(r.Body).Decode(&req) != nil || len(replies) == 0 {
			http.Error(w, `{"error":"the script has ended"}`, http.StatusInternalServerError)
			return
		}
		text := r.Header.Get("Authorization")
		for _, m := range req.Messages {
			text += "\n" + m.Content
		}
		heard <- text
		_ = json.NewEncoder(w).Encode(map[string]any{"message": map[string]string{"content": replies[0]}, "done": true})
		replies = replies[1:]
	}))
	t.Cleanup(server.Close)
	return []string{"--llm-url", server.URL, "--llm-api", "Ollama", "--llm-model", "script"}, heard
}

func TestTheProgram(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the program")
	}
	p := program(bridgetest.Build(t, "."))
	t.Setenv("GAMEBRIDGE_PORT", "")

	t.Run("serves the simulator's actions and events", func(t *testing.T) {
		client := bridgetest.Start(t, string(p), "--sim")
		says(t, client.Call("look", ""), start)
		says(t, client.CallError("move", `{"direction":"E"}`), "door_456 is closed")
		says(t, client.Call("open_door", `{"target":"door_456"}`), opened)
		says(t, client.Call("game_events", ""), `"name":"door_opened","data":{"target":"door_456"}`)
		says(t, client.Call("move", `{"direction":"E"}`), "E:treasure")
	})
	t.Run("offers only what the game calls read-only", func(t *testing.T) {
		names := bridgetest.Start(t, string(p), "--sim", "--read-only").ToolNames()
		if !slices.Contains(names, "look") || slices.Contains(names, "move") {
			t.Errorf("the tools are %v", names)
		}
	})
	t.Run("passes doctor", func(t *testing.T) {
		out, _ := p.run(t, 0, "", "--sim", "doctor")
		says(t, out, "$/actions was answered")
	})
	t.Run("replays what it recorded", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "calls.jsonl")
		for _, flags := range [][]string{{"--sim", "--record", file}, {"--replay", file}} {
			out, _ := p.run(t, 0, "", append(flags, "call", "open_door", "target=door_456")...)
			says(t, out, opened)
		}
	})
	t.Run("takes its port from the environment, unless a flag gives one", func(t *testing.T) {
		_, first, _ := net.SplitHostPort(simulator(t))
		_, second, _ := net.SplitHostPort(simulator(t))
		t.Setenv("GAMEBRIDGE_PORT", first)
		p.run(t, 0, "", "call", "open_door", "target=door_456")
		out, _ := p.run(t, 0, "", "call", "look", "--game-port", second)
		says(t, out, start)
	})

	t.Run("chat takes one turn", func(t *testing.T) {
		t.Setenv("GAMEBRIDGE_LLM_KEY", "k")
		flags, requests := scripted(t, "At once. "+openDoor, "It is \x1b[2Jopen.")
		out, log := p.run(t, 0, "", append(flags, "--sim", "--persona=You are a dwarf.", "chat", "open", "it")...)
		if out != "At once.\nIt is [2Jopen.\n" {
			t.Errorf("it printed %q", out)
		}
		says(t, log, `open_door {"target":"door_456"} -> `+opened)
		first := <-requests
		says(t, first, "Bearer k", "You are a dwarf.", `"name":"disarm_trap"`, `{"surroundings":"`+start+`","prompt":"open it"}`)
		if strings.Contains(first, "game_") || strings.Contains(first, "batch") {
			t.Errorf("the model was shown the bridge's own tools: %s", first)
		}
		says(t, <-requests, opened)
	})
	t.Run("chat takes a turn for each line, however it is encoded", func(t *testing.T) {
		const typed = "öffne\r\n\r\nand now?\r\none too many"
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(typed)
		for _, input := range []string{typed, "\ufeff" + typed, wide} {
			flags, requests := scripted(t, openDoor, "Onward.")
			out, log := p.run(t, 1, input, append(flags, "--sim", "--llm-steps=1", "chat")...)
			says(t, <-requests, `"prompt":"öffne"`)
			says(t, <-requests, opened, `{"surroundings":"E:empty,S:empty,W:trap_987,N:empty","prompt":"and now?"}`)
			says(t, out, "Onward.")
			says(t, log, "the script has ended", "not every turn was finished")
		}
	})
	t.Run("chat shows the model each of several games", func(t *testing.T) {
		flags, requests := scripted(t, "Hello.")
		p.run(t, 0, "", append(flags, "--game=a="+simulator(t), "--game=b="+simulator(t), "chat", "hi")...)
		says(t, <-requests, "a: "+start+`\nb: `+start)
	})
	t.Run("chat leaves the game's asks to others", func(t *testing.T) {
		game := bridgetest.NewGame(t, framing.LittleEndian32, link.JSONRPC())
		game.Reply("$/actions", `{"actions":[{"name":"look"}]}`) // which is not read-only
		flags, _ := scripted(t, "Hello.")
		p.run(t, 0, "", append(flags, "--game=a="+game.Addr(), "chat", "hi")...)
		for _, req := range game.Received() {
			if req.Method != "$/actions" {
				t.Errorf("the game received %s", req.Frame)
			}
		}
	})
	t.Run("says what a command lacks", func(t *testing.T) {
		flags, _ := scripted(t)
		for words, args := range map[string][]string{
			"--llm-url":               {"--sim", "chat", "hi"},
			"only a running game":     append(slices.Clip(flags), "--sim", "asks"),
			"llama, ollama or openai": {"--sim", "--llm-api=gpt", "chat"},
		} {
			_, log := p.run(t, 2, "", args...)
			says(t, log, words)
		}
	})
	t.Run("config keeps the model's flags, and not its key", func(t *testing.T) {
		t.Setenv("GAMEBRIDGE_LLM_KEY", "s3cret")
		flags, _ := scripted(t)
		out, _ := p.run(t, 0, "", append(flags, "config", "cursor")...)
		if says(t, out, "--llm-api=Ollama"); strings.Contains(out, os.Getenv("GAMEBRIDGE_LLM_KEY")) {
			t.Errorf("the entry holds the key: %s", out)
		}
	})
}
