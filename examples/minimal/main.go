// Minimal is a whole bridge: two tools, for a game that speaks JSON-RPC over TCP.
package main

import (
	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

type teleport struct {
	X float64 `json:"x" jsonschema_description:"Metres east of the origin"`
	Z float64 `json:"z" jsonschema_description:"Metres north of the origin"`
}

func main() {
	cli.Main(cli.App{Name: "mygame", Game: "127.0.0.1:8765", Setup: setup})
}

func setup(b *bridge.Bridge, env cli.Env) error {
	tcp := transport.TCP(env.Addr, framing.LittleEndian32)
	game := b.Attach("game", link.New(tcp, link.JSONRPC(), &link.Options{Logger: env.Logger}))
	bridge.Forward[teleport](b, game, bridge.Tool{Name: "teleport", Description: "Move the player.", ClosedWorld: true})
	bridge.Forward[struct{}](b, game, bridge.Tool{Name: "position", Description: "Find the player.", ReadOnly: true, ClosedWorld: true})
	return nil
}
