// Arena is the bridge that the real clients are given.
package main

import (
	"context"
	"os"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

type query struct {
	Name string `json:"name"`
}

type census struct {
	Villagers []string `json:"villagers"`
}

func main() {
	cli.Main(cli.App{
		Name: "arena", Game: "127.0.0.1:", Setup: setup,
		Defaults: func() (map[string]string, error) {
			return map[string]string{"game-port": os.Getenv("ARENA_PORT")}, nil
		},
	})
}

func setup(b *bridge.Bridge, env cli.Env) error {
	game := b.Attach("game", link.New(transport.TCP(env.Addr, framing.LittleEndian32), link.JSONRPC(), &link.Options{Logger: env.Logger}))
	bridge.Forward[query](b, game, bridge.Tool{Name: "take", Description: "Take a thing."})
	bridge.Forward[query](b, game, bridge.Tool{Name: "photo", Description: "Take a picture.", ReadOnly: true, Image: "png"})
	bridge.Add(b, bridge.Tool{Name: "census", Description: "List the villagers.", ReadOnly: true, Structured: true},
		func(ctx context.Context, _ struct{}) (census, error) {
			return bridge.Call[census](ctx, game, "census", nil)
		})
	bridge.Add(b, bridge.Tool{Name: "login", Description: "Send the game its password."},
		func(ctx context.Context, _ struct{}) (string, error) {
			return bridge.Call[string](ctx, game, "login", query{os.Getenv("GAMEBRIDGE_GAME_PASSWORD")})
		})
	bridge.Announce(b, game, bridge.Catalog{Method: "list", Changed: "changed"})
	return nil
}
