// Dungeon is the bridge that the tutorial builds.
package main

import (
	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/examples/godot/sim"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

type door struct {
	Target string `json:"target" jsonschema_description:"A door that look has shown"`
}

func main() {
	cli.Main(cli.App{Name: "dungeon", Game: "127.0.0.1:7878", Setup: setup, Sim: cli.Simulator(sim.Start)})
}

func setup(b *bridge.Bridge, env cli.Env) error {
	tcp := transport.TCP(env.Addr, framing.LittleEndian32)
	game := b.Attach("game", link.New(tcp, link.JSONRPC(), &link.Options{Logger: env.Logger}))

	bridge.Forward[struct{}](b, game, bridge.Tool{Name: "look", ReadOnly: true, Description: "See what is next to you."})
	bridge.Forward[door](b, game, bridge.Tool{Name: "open_door", Description: "Open a door that is next to you."})
	return nil
}
