package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/transport"

	"github.com/gamebridge/gamebridge/examples/neuro/sim"
)

func says(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in: %s", part, got)
		}
	}
}

// serve starts a bridge on addr, and returns it with its client and its address.
func serve(t *testing.T, addr string) (*bridge.Bridge, *bridgetest.Client, string) {
	port, err := net.Listen("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	b := bridge.New("neuro", nil)
	addTools(b, b.Attach("game", newWire(&transport.Listener{Bound: port}, slog.New(slog.DiscardHandler))))
	b.AddBuiltIns()
	return b, bridgetest.Connect(t, b), port.Addr().String()
}

// demanded waits out any news that ends a wait early.
func demanded(c *bridgetest.Client) (turn string) {
	for range 3 {
		if turn = c.Call("wait_for_turn", ""); strings.Contains(turn, `"demanded":true`) {
			break
		}
	}
	return turn
}

func TestAWholeGameThroughMCP(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	_, c, addr := serve(t, "127.0.0.1:0")
	defer sim.Start("ws://" + addr).Close()

	says(t, demanded(c), `"question":"How many matches do you take?"`, "The pile has 10.", `"name":"take"`)
	says(t, strings.Join(c.ToolNames(), " "), " take ")
	says(t, c.CallError("take", `{"count":4}`), "was not run")
	says(t, c.Call("take", `{"count":2}`), "Accepted.")
	says(t, demanded(c), "The pile has 7.")
	c.Call("call_game_tool", `{"name":"take","arguments":{"count":3}}`)
	says(t, demanded(c), "The pile has 3.")
	c.Call("take", `{"count":3}`)

	says(t, c.Call("game_events", `{"names":["context"],"limit":3}`), "Whoever takes the last one wins.", "I took 1.")
	says(t, c.Call("wait_for_turn", `{"wait":3600}`), `"demanded":false`, `"name":"new_game"`) // which the verdict ends
	if slices.Contains(c.ToolNames(), "take") {
		t.Error("an action that was withdrawn is still listed")
	}
	c.Call("new_game", "")
	says(t, demanded(c), "The pile has 10.")
}

func TestANewBridgeAsksARunningGameForItsActions(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	b, c, addr := serve(t, "127.0.0.1:0")
	defer sim.Start("ws://" + addr).Close()
	demanded(c)
	b.Close()

	_, c, _ = serve(t, addr)
	says(t, c.Call("game_events", `{"names":["actions"],"wait":60}`), `"seq":1`)
	says(t, c.Call("wait_for_turn", `{"wait":0}`), `"demanded":false`, `"name":"take"`)
	c.Call("take", `{"count":2}`)
	says(t, demanded(c), "The pile has 7.")
}

// A puppet is a game that sends what a test tells it to.
type puppet struct {
	*testing.T
	conn   *websocket.Conn
	client *bridgetest.Client
	marks  int
}

func newPuppet(t *testing.T) *puppet {
	_, c, addr := serve(t, "127.0.0.1:0")
	c.Call("game_status", "")                                      // the bridge accepts a game from its first use
	conn, _, err := websocket.Dial(t.Context(), "ws://"+addr, nil) //nolint:bodyclose // the connection owns it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.CloseNow() })
	return &puppet{T: t, conn: conn, client: c}
}

func (p *puppet) send(command, data string) {
	frame := fmt.Appendf(nil, `{"command":%q,"game":"Test","data":%s}`, command, data)
	if err := p.conn.Write(context.Background(), websocket.MessageText, frame); err != nil {
		p.Error(err)
	}
}

// turn returns how things stand once the bridge has read all that was sent.
func (p *puppet) turn() string {
	p.send("context", `{"message":"mark","silent":true}`)
	var page struct{ Cursor int }
	_ = json.Unmarshal([]byte(p.client.Call("game_events", fmt.Sprintf(`{"names":["context"],"after":%d,"wait":60}`, p.marks))), &page)
	p.marks = page.Cursor
	return p.client.Call("wait_for_turn", `{"wait":0}`)
}

// answer has reply deal with the next action, in the background.
func (p *puppet) answer(reply func(id, name, data string)) {
	go func() {
		for {
			var m struct {
				Data struct{ ID, Name, Data string }
			}
			if _, frame, err := p.conn.Read(context.Background()); err != nil {
				return
			} else if json.Unmarshal(frame, &m) == nil && m.Data.ID != "" {
				reply(m.Data.ID, m.Data.Name, m.Data.Data)
				return
			}
		}
	}()
}

func (p *puppet) result(success bool, message string) func(id, _, _ string) {
	return func(id, _, _ string) {
		p.send("action/result", fmt.Sprintf(`{"id":%q,"success":%t,"message":%q}`, id, success, message))
	}
}

func TestADemandStandsUntilOneOfItsActionsIsAccepted(t *testing.T) {
	p := newPuppet(t)
	p.send("actions/register", `{"actions":[{"name":"move"},{"name":"wave"}]}`)
	p.send("actions/force", `{"query":"First?","state":null,"action_names":["move"]}`)
	if turn := p.turn(); strings.Contains(turn, "wave") {
		t.Errorf("an action that is no answer is offered: %s", turn)
	}

	p.answer(p.result(false, "A wall is there."))
	says(t, p.client.CallError("move", ""), "the game refused: A wall is there.")
	p.answer(p.result(true, "You wave."))
	says(t, p.client.Call("wave", ""), "Accepted. You wave.")
	says(t, p.turn(), "First?")

	p.answer(func(id, _, _ string) { // the next demand overtakes the result
		p.send("actions/force", `{"query":"Second?","action_names":["move"]}`)
		p.result(true, "")(id, "", "")
	})
	p.client.Call("move", "")
	says(t, p.turn(), "Second?")
	p.answer(p.result(true, ""))
	p.client.Call("move", "")
	says(t, p.turn(), `"demanded":false`, "move", "wave")
}

func TestADemandGoesWithItsActionsAndAllGoesWithAStartup(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	p := newPuppet(t)
	p.send("actions/register", `{"actions":[{"name":"move","description":"Old."}]}`)
	p.send("actions/force", `{"query":"Well?","action_names":["move"]}`)
	p.send("actions/register", `{"actions":[{"name":"move","description":"New."}]}`)
	says(t, p.turn(), "Well?", "New.")
	p.send("actions/unregister", `{"action_names":["move","unknown"]}`)
	p.send("actions/register", `{"actions":[{"name":"move"}]}`)
	says(t, p.turn(), `"demanded":false`, "move")
	p.send("startup", `[]`)
	says(t, p.turn(), `"actions":[]`)
}

func TestAnActionKeepsItsOwnNameAndArgumentsOnTheWire(t *testing.T) {
	p := newPuppet(t)
	p.send("actions/register", `{"actions":[{"name":"bad","schema":{"type":"array"}},{"name":"batch"},{"name":"list"},
		{"name":"go north","schema":{"type":"object","properties":{"id":{"type":"integer"}}}}]}`)
	p.send("actions/force", `{"query":"Well?","action_names":["batch","go north"]}`)
	says(t, p.turn(), `"batch_2"`, `"go_north"`)
	for tool, call := range map[string][2]string{"batch_2": {"batch", "{}"}, "list": {"list", "{}"}, "go_north": {"go north", `{"id":9007199254740993}`}} {
		p.answer(func(id, name, data string) { p.result(true, name+data)(id, "", "") })
		says(t, p.client.Call(tool, call[1]), "Accepted. "+call[0]+call[1])
	}
}

func TestActionsPastTheLimitsAreSkipped(t *testing.T) {
	for size, want := range map[int]int{0: maxActions, 1 << 20: 7} {
		w := &wire{log: slog.New(slog.DiscardHandler), actions: map[string]action{}}
		description := strings.Repeat("x", size)
		for i := range maxActions + 1 {
			w.register([]action{{Name: fmt.Sprint(i), Description: description}})
		}
		if len(w.actions) != want {
			t.Errorf("%d actions of %d bytes were kept, want %d", len(w.actions), size, want)
		}
	}
}

func TestOnlyActionsAndTheToolsThatCallThemAreMarkedAsWriting(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	_, c, addr := serve(t, "127.0.0.1:0")
	defer sim.Start("ws://" + addr).Close()
	demanded(c)
	for tool, err := range c.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		if writes := slices.Contains([]string{"take", "batch", "call_game_tool"}, tool.Name); tool.Annotations.ReadOnlyHint == writes {
			t.Errorf("%s has the hints %+v", tool.Name, tool.Annotations)
		}
	}
}

func TestTheCommandsRunWithTheSimulatorAndItsRecording(t *testing.T) {
	recording := filepath.Join(t.TempDir(), "game.jsonl")
	for _, run := range []struct {
		args []string
		want string
	}{
		{[]string{"--sim", "doctor"}, "on offer"},
		{[]string{"--sim", "--record", recording, "call", "wait_for_turn"}, `"name":"take"`},
		{[]string{"--replay", recording, "call", "wait_for_turn"}, `"name":"take"`},
	} {
		var out strings.Builder
		if status := cli.Run(t.Context(), app(), run.args, cli.Streams{Stdout: &out}); status != 0 {
			t.Errorf("%v: status %d", run.args, status)
		}
		says(t, out.String(), run.want)
	}
}

func TestADemandMayOvertakeItsActions(t *testing.T) {
	p := newPuppet(t)
	p.send("actions/force", `{"query":"Well?","action_names":["move"]}`)
	p.send("actions/unregister", `{"action_names":["other"]}`)
	p.send("actions/register", `{"actions":[{"name":"move"}]}`)
	says(t, p.turn(), `"demanded":true`)
}

func TestTheListAfterARedialReplacesTheOldOne(t *testing.T) {
	w := newWire(new(transport.Listener), slog.New(slog.DiscardHandler))
	defer w.Close()
	w.register([]action{{Name: "buy"}})
	w.renewed = time.Now().Add(time.Hour)
	w.register([]action{{Name: "fight"}})
	w.register([]action{{Name: "flee"}})
	if got := slices.Sorted(maps.Keys(w.actions)); !slices.Equal(got, []string{"fight", "flee"}) {
		t.Errorf("the actions are %v", got)
	}
}
