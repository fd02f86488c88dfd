// Unity is an MCP bridge to a Unity editor that runs the Unity-MCP HTTP service.
// It keeps every result under a log name, in AILogger or in a store on disk.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"

	"github.com/gamebridge/gamebridge/examples/unity/sim"
)

func main() {
	var s settings
	cli.Main(cli.App{
		Name: "unity", Game: "localhost:8081", Probe: link.Request{Method: "get_state"},
		Instructions: "These tools drive a Unity editor. " +
			"Each result is kept under its logName, for get_log_by_name to read later.",
		Flags: s.define, Defaults: environment, Setup: s.setup, OpenLog: openLog,
		Sim: cli.Simulator(sim.Start),
	})
}

const usualAILogger = "http://localhost:3030"

// settings holds the program's own flags.
type settings struct{ aiLogger, storeDir string }

func (s *settings) define(fs *flag.FlagSet) {
	fs.StringVar(&s.aiLogger, "ai-logger", "",
		"AILogger's `URL`, or off; or set AI_LOGGER_URL (default "+usualAILogger+", and off with --sim)")
	cli.PathVar(fs, &s.storeDir, "store-dir",
		"the `folder` for results that AILogger does not take (default ~/.unity-mcp/store, and sim-store with --sim)")
}

func environment() (map[string]string, error) {
	return map[string]string{
		"game-host": os.Getenv("UNITY_HOST"),
		"game-port": os.Getenv("UNITY_PORT"),
		"ai-logger": os.Getenv("AI_LOGGER_URL"),
	}, nil
}

func (s *settings) setup(b *bridge.Bridge, env cli.Env) error {
	j, err := s.journal(env)
	if err != nil {
		return err
	}
	game := b.AttachEach(env.Games, func(addr string) bridge.Caller { return newEditor(addr, env.Logger) })
	addTools(b, game, j)
	b.Use(logCalls(env.Logger))
	return nil
}

// journal settles where results go. Simulated ones stay apart from real ones
// unless the user says otherwise.
func (s *settings) journal(env cli.Env) (*journal, error) {
	address, folder := usualAILogger, "store"
	if env.Sim {
		address, folder = "off", "sim-store"
	}
	j := &journal{store: store{s.storeDir, maxResults, maxBytes}, readOnly: env.Replay, log: env.Logger}
	if j.store.dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("%w; give --store-dir", err)
		}
		j.store.dir = filepath.Join(home, ".unity-mcp", folder)
	}
	address = cmp.Or(s.aiLogger, address)
	if env.Replay || strings.EqualFold(address, "off") {
		return j, nil
	}
	j.aiLogger = &transport.HTTP{URL: address}
	if j.aiLogger.Err() != nil {
		return nil, fmt.Errorf("%w: AI_LOGGER_URL or --ai-logger must be off, or a URL like %s",
			cli.ErrUsage, usualAILogger)
	}
	return j, nil
}
