package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"

	"github.com/gamebridge/gamebridge/examples/gabp/sim"
)

func TestProgram(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the program")
	}
	program := bridgetest.Build(t, ".")
	t.Setenv("GABP_SERVER_PORT", "")
	t.Setenv("GABP_TOKEN", "")
	run := func(t *testing.T, status int, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != status {
			t.Errorf("gabp %s: %v, want exit status %d\n%s", args, err, status, out)
		}
		return string(out)
	}
	launch := func(t *testing.T, addr, token string) {
		_, port, _ := net.SplitHostPort(addr)
		t.Setenv("GABP_SERVER_PORT", port)
		t.Setenv("GABP_TOKEN", token)
	}

	t.Run("a client gets the mod's tools, events and resources", func(t *testing.T) {
		client := bridgetest.Start(t, program, "--sim")
		equal(t, client.Call("inventory_add", `{"item":"torch","count":"2"}`), `{"item":"torch","total":5}`)
		equal(t, client.Call("inventory_get", ""), `{"items":{"torch":5}}`)
		contains(t, client.CallError("inventory_add", `{"item":"torch","count":0}`), "the game refused", "-32602")
		equal(t, gjson.Get(client.Call("game_events", `{"wait":30}`), "events.#.[name,data.total]").Raw, `[["inventory/changed",5]]`)
		uri := gjson.Get(client.Call("list_resources", ""), "resources.0.uri").Raw
		contains(t, client.Call("read_resource", `{"uri":`+uri+`}`), "Carry a torch")
	})

	t.Run("a recording replays with no mod, port or token", func(t *testing.T) {
		recording := filepath.Join(t.TempDir(), "run.jsonl")
		for _, source := range [][]string{{"--sim", "--record", recording}, {"--replay", recording}} {
			equal(t, run(t, 0, append(source, "call", "inventory_add", "item=rope")...), `{"item":"rope","total":1}`)
		}
	})

	t.Run("there is no usual port", func(t *testing.T) {
		contains(t, run(t, 2, "doctor"), "--game-port")
	})

	t.Run("doctor tells a good token from a wrong or missing one", func(t *testing.T) {
		contains(t, run(t, 0, "--sim", "doctor"), "tools/list was answered")
		mod, err := sim.Start(token)
		if err != nil {
			t.Fatal(err)
		}
		defer mod.Close()
		launch(t, mod.Addr(), token+"\r")
		contains(t, run(t, 0, "doctor"), "tools/list was answered")
		contains(t, run(t, 1, "doctor", "--game-token", "stale"), "FAIL  handshake", "-31000", "check that GABP_TOKEN")
		launch(t, mod.Addr(), "")
		contains(t, run(t, 1, "doctor"), "FAIL  handshake", "GABP_TOKEN is not set")
	})

	t.Run("the token stays out of logs and recordings, even if the mod repeats it", func(t *testing.T) {
		for status, hello := range []string{
			`"result":{"observed":{"argv":["--key=` + token + `"]}}`,
			`"error":{"code":-32101,"message":"` + token + ` is wrong"}`,
		} {
			mod := newMod(t, map[string]string{"session/hello": hello, "resources/read": `"result":{"content":"key ` + token + `"}`})
			launch(t, mod.Addr(), token)
			path := filepath.Join(t.TempDir(), "run.jsonl")
			out := run(t, status, "--log-level", "debug", "--record", path, "call", "read_resource", "uri=gabp://mod/settings")
			recording, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			contains(t, out, "session/hello")
			contains(t, string(recording), "[redacted]")
			if all := out + string(recording); strings.Contains(all, token) {
				t.Errorf("the token is in:\n%s", all)
			}
		}
	})
}
