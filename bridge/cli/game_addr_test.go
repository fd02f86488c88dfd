package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
)

// addrSeen runs app, and returns the address that Setup got and all the output.
func addrSeen(t *testing.T, app cli.App, args ...string) (addr, output string, status int) {
	app.Name = "demo"
	app.Setup = func(_ *bridge.Bridge, env cli.Env) error {
		if addr = env.Addr; env.Games["game"] != addr {
			t.Errorf("Games is %v, and Addr %q", env.Games, addr)
		}
		return nil
	}
	var out strings.Builder
	status = cli.Run(t.Context(), app, args, cli.Streams{Stdout: &out, Stderr: &out})
	return addr, out.String(), status
}

func TestGameAddrReachesSetup(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("mail", 0o700); err != nil {
		t.Fatal(err)
	}
	here, _ := os.Getwd()
	for typed, want := range map[string]string{
		"ws://localhost:1/a/b": "ws://localhost:1/a/b",
		"[::1]:7":              "[::1]:7",
		`\\.\pipe\farm`:        `\\.\pipe\farm`,
		"farm":                 "farm",
		"mail":                 filepath.Join(here, "mail"),
		"./new":                filepath.Join(here, "new"),
	} {
		for _, usual := range []string{"", "127.0.0.1:", "127.0.0.1:9"} {
			if got, out, _ := addrSeen(t, cli.App{Game: usual}, "tools", "--game-addr", typed); got != want {
				t.Errorf("%q in place of %q gave %q, want %q\n%s", typed, usual, got, want, out)
			}
		}
	}
	if _, out, status := addrSeen(t, cli.App{Game: "127.0.0.1:9"}, "tools", "--game-addr=a:1", "--game-port=2"); status != 2 || !strings.Contains(out, "whole address") {
		t.Errorf("with --game-port too: status %d, %s", status, out)
	}
}

func TestAdviceNamesTheProgram(t *testing.T) {
	for _, arg := range []string{"--help", "--nonsense", "call"} {
		if _, out, _ := addrSeen(t, cli.App{Program: "many --pick demo"}, arg); !strings.Contains(out, "many --pick demo") {
			t.Errorf("%s gave %s", arg, out)
		}
	}
}
