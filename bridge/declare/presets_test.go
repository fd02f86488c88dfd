package declare_test

import (
	"os"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/internal/rcontest"
)

// This is not beside the presets, since an example cannot import the simulators.
func TestTheRCONPresetsAgainstSimulators(t *testing.T) {
	const password = "hunter2pw"
	long := strings.Repeat("a line of help\n", 1000) + "the end"
	answer := func(command string) string {
		return map[string]string{"help": long, "list": "§6Online:§r sam", "nonsense": "Unknown command"}[command]
	}
	for _, c := range []struct {
		preset string
		habits rcontest.Habits
	}{
		{"minecraft", rcontest.Minecraft}, {"factorio", rcontest.Factorio},
		{"rcon", rcontest.Source}, {"rcon", rcontest.Nukkit}, {"rcon", rcontest.Minecraft},
	} {
		t.Run(c.preset, func(t *testing.T) {
			server := rcontest.Start(t, c.habits, password, answer)
			text, err := os.ReadFile("../../examples/gamebridge/presets/" + c.preset + ".yaml")
			check.Equal(t, err, nil)
			doctor := func(password string) string {
				return run(t, string(text), "--game-addr", server.Addr(), "--game-password-file", save(t, "", password), "doctor")
			}
			has(t, doctor("guess"), "Put the game's password in GAMEBRIDGE_GAME_PASSWORD")
			check.Equal(t, server.Logins(), 1)
			has(t, doctor(password), "ok    call")

			b := bridge.New(c.preset, nil)
			check.Equal(t, parse(t, string(text)).App(nil).Setup(b, cli.Env{Addr: server.Addr(), Password: password}), nil)
			client := bridgetest.Connect(t, b)
			check.Equal(t, client.Call("run_command", `{"command":"help"}`), long)
			before, want := len(server.Commands()), ""
			switch c.preset {
			case "minecraft":
				check.Equal(t, client.Call("list_players", ""), "Online: sam")
				client.Call("say", `{"text":"good game; \"all\""}`)
				has(t, client.CallError("say", `{"text":"hi\nstop"}`), "not sent")
				client.Call("give", `{"player":"sam","item":"minecraft:torch"}`)
				client.CallError("give", `{"player":"@a","item":"tnt"}`)
				client.CallError("run_command", `{"command":"nonsense"}`)
				want = `list|say good game; "all"|give sam minecraft:torch 1|nonsense`
			case "factorio":
				for _, tool := range []string{"list_players", "map_age", "save"} {
					client.Call(tool, "")
				}
				want = "/players online|/time|/server-save"
			}
			check.Equal(t, strings.Join(server.Commands()[before:], "|"), want)
		})
	}
}
