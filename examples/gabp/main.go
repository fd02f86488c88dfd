// Gabp is an MCP bridge to any mod that speaks the Game Agent Bridge Protocol.
// It offers the mod's own tools, events, resources and attention items.
package main

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"flag"
	"os"
	"path/filepath"
	"strings"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/bridge/launch"
	"github.com/gamebridge/gamebridge/transport/link"

	"github.com/gamebridge/gamebridge/examples/gabp/sim"
)

func main() {
	var token, program string
	cli.Main(cli.App{
		Name: "gabp", Game: "127.0.0.1:", Probe: link.Request{Method: "tools/list"},
		Instructions: "The game's mod supplies most of these tools. If they are missing, call game_status, then list_game_tools.",
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&token, "game-token", "", "the `token` that the mod expects; or set GABP_TOKEN, which other users cannot see")
			cli.PathVar(fs, &program, "launch", "let the model start this `program`, the game, with a free port and a fresh token")
		},
		Defaults: func() (map[string]string, error) {
			if program != "" {
				return map[string]string{"game-port": "0"}, nil
			}
			return map[string]string{"game-port": os.Getenv("GABP_SERVER_PORT"), "game-token": os.Getenv("GABP_TOKEN")}, nil
		},
		Sim: cli.Simulator(func() (*sim.Mod, error) {
			token = cmp.Or(strings.TrimSpace(token), rand.Text()+rand.Text())
			return sim.Start(token)
		}),
		Setup: func(b *bridge.Bridge, env cli.Env) error {
			game := attach(b, env, cmp.Or(strings.TrimSpace(token), env.Password), program)
			announceTools(b, game)
			addResources(b, game)
			addAttention(b, game)
			b.AddEvents(game)
			return nil
		},
	})
}

// attach adds the game, with the tools that start and stop it if program is set.
func attach(b *bridge.Bridge, env cli.Env, token, program string) *bridge.Game {
	if program == "" || env.Sim || env.Replay {
		return b.AttachEach(env.Games, func(addr string) bridge.Caller { return newLink(addr, token, env.Logger) })
	}
	if token == "" { // GABP wants 32 hex digits or more
		token = hex.EncodeToString([]byte(rand.Text()))
	}
	launcher := launch.New(&launch.Options{
		Command: []string{program}, Dir: filepath.Dir(program), Token: token, StopWithBridge: true,
		Env: []string{"GABP_SERVER_PORT={port}", "GABP_TOKEN={token}", "GABS_GAME_ID=gamebridge"},
	})
	game := b.Attach("game", newLink(env.Addr, launcher.Token(), env.Logger))
	launcher.AddTools(b, game)
	return game
}
