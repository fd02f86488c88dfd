package main

import (
	"flag"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/transport"
)

// settings holds this bridge's own flags.
type settings struct {
	config      string
	unknownKeys []string // of that file

	dialTimeout, connectWait     time.Duration
	il2cppPath, monoPath         string
	executable                   string
	startupTimeout, pollInterval time.Duration
	docsURL                      string
}

func (s *settings) define(fs *flag.FlagSet) {
	cli.PathVar(fs, &s.config, "config",
		"read settings from this S1MCPClient `file` (default config.json beside this program)")
	fs.DurationVar(&s.dialTimeout, "connect-timeout", 5*time.Second, "the time for one attempt to connect")
	fs.DurationVar(&s.connectWait, "connect-wait", 2*time.Second,
		"how long a call keeps trying a game that is not there")
	cli.PathVar(fs, &s.il2cppPath, "game-il2cpp-path", "the `folder` of the game's IL2CPP build")
	cli.PathVar(fs, &s.monoPath, "game-mono-path", "the `folder` of the game's Mono build")
	fs.StringVar(&s.executable, "game-executable", "Schedule I.exe", "the file `name` of the game's program")
	fs.DurationVar(&s.startupTimeout, "startup-timeout", time.Minute, "how long s1_launch_game waits for the mod")
	fs.DurationVar(&s.pollInterval, "poll-interval", 2*time.Second, "the pause between its attempts to reach the mod")
	fs.StringVar(&s.docsURL, "docs-url", "https://context7.com/ifbars/s1api/llms.txt",
		"the `URL` that s1_search_s1api_docs asks")
}

func (s *settings) check() error {
	switch {
	case (&transport.HTTP{URL: s.docsURL}).Err() != nil:
		return fmt.Errorf("%w: --docs-url must begin with http:// or https:// and a host", cli.ErrUsage)
	case s.dialTimeout <= 0 || s.startupTimeout <= 0 || s.pollInterval <= 0:
		return fmt.Errorf("%w: --connect-timeout, --startup-timeout and --poll-interval must be over 0", cli.ErrUsage)
	case s.executable != filepath.Base(s.executable):
		return fmt.Errorf("%w: --game-executable (game_executable) is a file name; "+
			"its folder goes in --game-il2cpp-path or --game-mono-path", cli.ErrUsage)
	}
	return nil
}
