// Godot is a bridge to any game that uses a kit, with a simulator of the Godot
// kit's dungeon. It declares no tools: the game lists its actions on each
// connect. A local model can play through it too.
package main

import (
	"github.com/gamebridge/gamebridge/bridge/agent"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/bridge/kit"

	"github.com/gamebridge/gamebridge/examples/godot/sim"
)

func main() {
	app := kit.App("godot")
	app.Sim = cli.Simulator(sim.Start)
	cli.Main(agent.WithCommands(app))
}
