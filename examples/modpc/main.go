// Modpc is a bridge to NetEase Minecraft's development package. An agent reads
// a manual, and then acts by running Python inside the game.
package main

import (
	"context"
	"flag"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"

	"github.com/gamebridge/gamebridge/examples/modpc/sim"
)

func main() {
	var doc manual
	cli.Main(cli.App{
		Name: "modpc", Game: "127.0.0.1:14520", HTTP: "127.0.0.1:3002", Probe: probe, Sim: sim.Start,
		Instructions: "Read get_doc once, then act on the game with execute_script.",
		Flags: func(fs *flag.FlagSet) {
			cli.PathVar(fs, &doc.file, "doc", "a text `file` for get_doc to return in place of the built-in manual")
		},
		NoBuiltIns: true,
		Defaults:   func() (map[string]string, error) { return nil, doc.load() },
		Setup:      func(b *bridge.Bridge, env cli.Env) error { return setup(b, env, doc.text) },
	})
}

func setup(b *bridge.Bridge, env cli.Env, doc string) error {
	game := b.AttachEach(env.Games, func(addr string) bridge.Caller { return newLink(addr, env.Logger) })
	bridge.Add(b, bridge.Tool{
		Name: "get_doc", ReadOnly: true, ClosedWorld: true, Uncapped: true,
		Description: "Read the manual for scripts. execute_script is refused until you have.",
	}, func(context.Context, struct{}) (string, error) { return doc, nil })
	bridge.Add(b, bridge.Tool{
		Name: "execute_script", TimeoutMargin: time.Second,
		Description: "Run Python inside Minecraft and get what it prints. Call get_doc first.",
	}, func(ctx context.Context, s script) (string, error) { return s.run(ctx, game) })
	b.AddReadResult()
	b.Gate("get_doc", "execute_script")
	return nil
}
