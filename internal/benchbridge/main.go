// Benchbridge is the benchmark's bridge with many calls in flight: one forwarded tool,
// on the library's defaults.
package main

import (
	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

type npc struct {
	ID string `json:"npc_id"`
}

func main() {
	cli.Main(cli.App{Name: "pipelined", Game: "127.0.0.1:", Setup: setup})
}

func setup(b *bridge.Bridge, env cli.Env) error {
	format := link.Format{IDKey: "id", MethodKey: "method", ParamsKey: "params", Result: "result"}
	game := b.Attach("game", link.New(transport.TCP(env.Addr, framing.LittleEndian32), format, nil))
	bridge.Forward[npc](b, game, bridge.Tool{Name: "s1_get_npc", Method: "get_npc", ReadOnly: true})
	return nil
}
