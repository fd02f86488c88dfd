// Schedule1 is an MCP bridge to Schedule I, through the S1MCPServer mod.
package main

import (
	"cmp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/transport/link"

	"github.com/gamebridge/gamebridge/examples/schedule1/sim"
)

const instructions = `These tools read and change a running game of Schedule I, through the S1MCPServer mod.
The mod takes one request every 10.5 seconds. Call one tool at a time, and prefer one broad call to several narrow ones.
A batch of more than four calls needs its timeout argument: allow 11 seconds a call.
A tool described as STUB does nothing. One described as BROKEN does only a small part of its job.
To explore, find an object with s1_find_gameobjects, list its parts with s1_list_components,
then read one with s1_inspect_component.
game_status shows the connection at once, and costs no request.`

var probe = link.Request{Method: "get_game_state"}

func main() { cli.Main(newApp()) }

func newApp() cli.App {
	s := new(settings)
	return cli.App{
		Name: "schedule1", Instructions: instructions, Game: "127.0.0.1:8765", Probe: probe,
		Flags: s.define, Defaults: s.readConfig, Setup: s.setup,
		Sim: cli.Simulator(func() (*sim.Server, error) { return sim.Start(nil) }),
	}
}

func (s *settings) setup(b *bridge.Bridge, env cli.Env) error {
	if err := s.check(); err != nil {
		return err
	}
	if len(s.unknownKeys) > 0 {
		env.Logger.Warn("ignoring unknown keys", "file", s.config, "keys", s.unknownKeys)
	}
	game := b.AttachEach(env.Games, func(addr string) bridge.Caller {
		return newLink(addr, modPace, link.Options{
			Logger: env.Logger, DialTimeout: s.dialTimeout, ConnectWait: cmp.Or(s.connectWait, -1),
			Hint: "Start Schedule I with MelonLoader and the S1MCPServer mod, or call s1_launch_game.",
		})
	})
	addProcessTools(b, &launcher{settings: s, game: game, standIn: env.Sim || env.Replay})
	addDocsTool(b, s.docsURL, env.Replay)
	return addModTools(b, game)
}
