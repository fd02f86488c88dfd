// Openttd is an MCP bridge to the admin port of an OpenTTD server, and a starter
// for any game whose messages are binary.
package main

import (
	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/transport/console"
	"github.com/gamebridge/gamebridge/transport/link"
)

type command struct {
	Command string `json:"command" jsonschema_description:"One console command, such as getdate. Put double quotes round an argument that has spaces."`
}

func main() { cli.Main(app) }

var app = cli.App{
	Name: "openttd", Game: "127.0.0.1:3977", Probe: link.Request{Method: "companies"},
	Setup: func(b *bridge.Bridge, env cli.Env) error {
		game := b.AttachEach(env.Games, func(addr string) bridge.Caller { return newLink(addr, env) })
		bridge.Forward[command](b, game, bridge.Tool{
			Name: "run_command", Method: console.Raw, Destructive: true,
			Description: "Run a command in the server's console, and return what it prints. list_cmds names them all.",
		})
		bridge.Forward[struct{}](b, game, bridge.Tool{
			Name: "companies", ReadOnly: true, ClosedWorld: true,
			Description: "List the companies with their managers and their money in pounds. Console commands know each by its number.",
		})
		b.AddEvents(game)
		return nil
	},
}
