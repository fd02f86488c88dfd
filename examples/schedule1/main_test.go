package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"

	"github.com/gamebridge/gamebridge/examples/schedule1/sim"
)

func TestProgram(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the program")
	}
	program := bridgetest.Build(t, ".")
	output := func(t *testing.T, args ...string) string {
		t.Helper()
		out, err := exec.Command(program, args...).Output()
		if err != nil {
			t.Fatalf("%v: %v: %s", args, err, out)
		}
		return string(out)
	}

	t.Run("call lists the NPCs", func(t *testing.T) {
		contains(t, output(t, "--sim", "call", "s1_list_npcs"), "kyle_cooley")
	})
	t.Run("doctor passes", func(t *testing.T) {
		contains(t, output(t, "--sim", "doctor"), "get_game_state was answered")
	})
	t.Run("every tool is served over stdio", func(t *testing.T) {
		c := bridgetest.Start(t, program, "--sim", "--docs-url", docsServer(t), "--game-executable", uniqueName())
		for _, name := range slices.Sorted(maps.Keys(tools)) {
			call := c.Call
			want, fails := strings.CutPrefix(tools[name].want, "!")
			if fails {
				call = c.CallError
			}
			contains(t, name+": "+call(name, "{"+tools[name].args+"}"), want)
		}
	})
	t.Run("a recording answers in place of the game", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "calls.jsonl")
		live := output(t, "--sim", "--record", file, "call", "s1_get_npc", "npc_id=kyle_cooley")
		contains(t, live, "Kyle")
		if replayed := output(t, "--replay", file, "call", "s1_get_npc", "npc_id=kyle_cooley"); replayed != live {
			t.Errorf("replayed %s, recorded %s", replayed, live)
		}
	})
	t.Run("two games are told apart", func(t *testing.T) {
		c := bridgetest.Start(t, program, "--game", "a="+startSim(t, sim.Options{}).Addr(), "--game", "b="+startSim(t, sim.Options{}).Addr())
		c.Call("s1_teleport_player", `{"game":"a","position":{"x":4321,"y":0,"z":0}}`)
		contains(t, c.Call("s1_get_player", `{"game":"a"}`), "4321")
		if other := c.Call("s1_get_player", `{"game":"b"}`); strings.Contains(other, "4321") {
			t.Errorf("the other player moved: %s", other)
		}
	})
	t.Run("config.json beside the program is read", func(t *testing.T) {
		host, port, _ := strings.Cut(startSim(t, sim.Options{}).Addr(), ":")
		file := filepath.Join(filepath.Dir(program), "config.json")
		must(t, os.WriteFile(file, []byte(`{"host":"`+host+`","port":`+port+`}`), 0o600))
		defer os.Remove(file)
		contains(t, output(t, "call", "game_status"), host+":"+port)
	})
}
