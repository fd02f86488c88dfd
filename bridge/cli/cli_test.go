package cli_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/internal/check"
)

func TestFlagsGoOnEitherSideOfTheCommand(t *testing.T) {
	for _, line := range []string{
		"--game-host box --game-port 9 call look",
		"call look --game-host=box --game-port=9",
		"-game-host box call --game-port 9 look",
		"--game-port 1 --game-host box call look --game-port 9",
		"--game-host box --game-port 9 -- call look",
	} {
		run(t, offline(), strings.Fields(line)...).exits(0).gives("box:9\n")
	}
	run(t, offline(), "call", "look", "--game-host", "::1").gives("[::1]:7000\n")
	run(t, offline(), "call", "look", "--game-host", "[::1]").gives("[::1]:7000\n")
}

func TestWrongUsageExitsWith2AndNamesTheFix(t *testing.T) {
	for line, want := range map[string]string{
		"docter":                    `no command "docter"; did you mean "doctor"?`,
		"doctor now":                `doctor takes no arguments, and got "now"`,
		"--read-olny":               `no flag --read-olny; did you mean "--read-only"?`,
		"--sim":                     "no flag --sim",
		"--timeout":                 "--timeout needs a value",
		"--timeout 5":               `--timeout cannot be "5": it is a time with a unit, like 30s`,
		"--timeout 0s":              "more than zero",
		"--game-port 65536":         "a port is a whole number up to 65535",
		"--game-host box:80":        "the port goes in --game-port",
		"--game-host http://box":    "a name or an IP address alone",
		"--http-host box:80":        "need --transport http",
		"--http-port 9":             "need --transport http",
		"--transport sse":           `stdio or http, not "sse"`,
		"--log-level loud":          "debug, info, warn or error",
		"--max-result-bytes 64k":    "it is a whole number",
		"--read-only=perhaps":       "it is true or false",
		"--tools [":                 "use * for any text",
		"--game box:80":             "NAME=PORT or NAME=HOST:PORT",
		"--game a=1 --game a=2":     `two games are named "a"`,
		"--record a --replay b":     "not both",
		"--replay a --log-file a":   "would spoil the recording",
		"tools look spawn":          "one name at most",
		"tools lok":                 `did you mean "look"?`,
		"call":                      "run demo tools",
		"call spwan":                `did you mean "spawn"?`,
		"call spawn name=big rat":   `"rat" is not key=value`,
		"call spawn id=1 id=2":      "id is given twice",
		"call spawn pos={} pos.x=2": "pos is given twice",
		"call spawn pos.x=2 pos={}": "pos is given twice",
		"call spawn {id:1}":         "if the shell has taken the quotes, use key=value",
		"call spawn '{id:1}'":       "if the shell has taken the quotes, use key=value",
		`call spawn {"id": 1}`:      "one quoted argument",
		"call spawn -":              "correct what was sent to standard input",
		"config":                    "claude-code, claude-desktop, cursor, vscode or codex",
		"config emacs":              "claude-code, claude-desktop, cursor, vscode or codex",
		"--transport http --http-host box:80 config cursor": "the port goes in --http-port",
	} {
		t.Run(line, func(t *testing.T) {
			t.Chdir(t.TempDir())
			run(t, offline(), strings.Fields(line)...).exits(2).gives("").says("demo: wrong usage: ", want, "demo --help")
		})
	}
}

func TestAGameWithNoUsualPortAsksForOne(t *testing.T) {
	app := offline()
	app.Game = "127.0.0.1:"
	run(t, app, "call", "look").exits(2).says("give --game-port")
	run(t, app, "call", "look", "--game-port", "9").gives("127.0.0.1:9\n")
}

func TestHelpListsEveryCommandAndFlagWithoutSettingUp(t *testing.T) {
	app := offline()
	app.Setup = func(*bridge.Bridge, cli.Env) error { return errors.New("Setup ran") }
	app.Flags = func(fs *flag.FlagSet) { fs.String("world", "earth", "the `name` of the world") }
	app.Commands = []cli.Command{{Name: "greet", Usage: "WHO", Summary: "Say hello.", Run: printArgs}}
	for _, line := range []string{"-h", "--help", "help", "call look --help"} {
		got := run(t, app, strings.Fields(line)...).exits(0).omits("--sim").prints(
			"Usage: demo [flags] [command]", "serve ", "tools [NAME]", "call TOOL", "doctor ", "config CLIENT", "greet WHO Say hello.",
			"--game-port PORT the port of the game (default 7000)", "(default 50s)", "(default info)",
			"\n\nOnly in demo:\n --world NAME the name of the world (default earth)\n")
		for name := range strings.FieldsSeq("game game-host transport http-host http-port token insecure-no-auth " +
			"timeout read-only tools max-result-bytes record replay log-level log-file json version") {
			got.prints("\n --" + name + " ")
		}
	}
	app.Game, app.Flags = "", nil
	run(t, app, "-h").omits("--game", "Only in")
}

func TestVersionReportsTheBuild(t *testing.T) {
	app := offline()
	build := fmt.Sprintf(" (%s %s/%s)\n", runtime.Version(), runtime.GOOS, runtime.GOARCH)
	run(t, app, "--version").exits(0).gives("demo (devel)" + build)
	app.Version = "v1.2.3"
	run(t, app, "--version").exits(0).gives("demo v1.2.3" + build)
}

func TestTheCommandLineBeatsDefaultsWhichBeatTheApp(t *testing.T) {
	with := func(values map[string]string, err error) cli.App {
		app := offline()
		app.Defaults = func() (map[string]string, error) { return values, err }
		return app
	}
	app := with(map[string]string{"game-host": "", "game-port": " 81\r\n", "log-level": "WARNING"}, nil)
	run(t, app, "call", "look").gives("127.0.0.1:81\n")
	run(t, app, "call", "look", "--game-port", "82").gives("127.0.0.1:82\n")

	app = with(map[string]string{"game-port": "eighty"}, nil)
	run(t, app, "call", "look").exits(2).says(`the environment or a settings file gives "eighty" for --game-port`)
	run(t, app, "call", "look", "--game-port", "82").exits(0)
	run(t, with(map[string]string{"port": "1"}, nil), "tools").exits(1).says("--port, which is not a flag")

	app = with(nil, errors.New("settings.json, line 3"))
	run(t, app, "tools").exits(1).says("demo: settings.json, line 3")
	run(t, app, "--help").exits(0)
}

func printArgs(_ context.Context, _ *bridge.Bridge, env cli.Env, args []string) error {
	_, err := fmt.Fprintln(env.Stdout, args)
	return err
}

func TestAProgramsOwnCommand(t *testing.T) {
	failing := func(err error) func(context.Context, *bridge.Bridge, cli.Env, []string) error {
		return func(context.Context, *bridge.Bridge, cli.Env, []string) error { return err }
	}
	app := offline()
	app.Commands = []cli.Command{
		{Name: "echo", Usage: "WORD...", Run: printArgs},
		{Name: "fail", Run: failing(errors.New("no luck"))},
		{Name: "misuse", Run: failing(fmt.Errorf("%w: not so", cli.ErrUsage))},
	}
	run(t, app, "echo", "a", "--read-only", "b", "--", "--read-only", "-1").exits(0).gives("[a b --read-only -1]\n")
	run(t, app, "fail").exits(1).says("demo: no luck")
	run(t, app, "misuse").exits(2).says("not so")
}

func TestAnAuthorsMistakeFailsAtStartUp(t *testing.T) {
	for want, spoil := range map[string]func(*cli.App){
		"needs a Name and a Setup": func(app *cli.App) { app.Setup = nil },
		"are host:port":            func(app *cli.App) { app.Game = "8080" },
		`command "call"`:           func(app *cli.App) { app.Commands = []cli.Command{{Name: "call", Run: printArgs}} },
		`command "idle"`:           func(app *cli.App) { app.Commands = []cli.Command{{Name: "idle"}} },
		"no room":                  func(app *cli.App) { app.Setup = func(*bridge.Bridge, cli.Env) error { return errors.New("no room") } },
		`tool "a.b"`: func(app *cli.App) {
			app.Setup = func(b *bridge.Bridge, _ cli.Env) error {
				bridge.AddRaw(b, bridge.Tool{Name: "a.b"}, nil)
				return nil
			}
		},
	} {
		app := offline()
		spoil(&app)
		run(t, app, "tools").exits(1).gives("").says(want)
	}
}

type closerFunc func() error

func (f closerFunc) Close() error { return f() }

func TestTheSimulatorStandsInAndIsStopped(t *testing.T) {
	app, stops := newApp(vacantAddr(t)), 0
	app.Sim = func(context.Context, *slog.Logger) (string, io.Closer, error) {
		return newGame(t).Addr(), closerFunc(func() error { stops++; return nil }), nil
	}
	run(t, app, "--sim", "call", "look").exits(0).prints("hall")
	if run(t, app, "--sim", "call", "nothing").exits(2); stops != 2 {
		t.Errorf("two simulators were stopped %d times", stops)
	}
	run(t, app, "--sim", "--game", "a=1").exits(2).says("give --sim or --game, not both")

	app.Sim = func(context.Context, *slog.Logger) (string, io.Closer, error) {
		return "", nil, errors.New("no Python")
	}
	run(t, app, "--sim").exits(1).says("starting the simulator: no Python")
}

func TestSeveralGamesAreNamedAndNeverGuessed(t *testing.T) {
	alice, bob := newGame(t), newGame(t)
	bob.Reply("look", `"bob's room"`)
	call := []string{"--game", "alice=" + alice.Addr(), "--game", "bob=" + portOf(bob.Addr()), "call", "look"}
	app := newApp("127.0.0.1:")

	run(t, app, call...).exits(1).says("alice, bob")
	run(t, app, append(call, "game=carol")...).exits(1).says("alice", "bob")
	run(t, app, append(call, "game=bob")...).exits(0).gives("bob's room\n")
	if len(alice.Received()) != 0 || len(bob.Received()) != 1 {
		t.Errorf("alice got %d calls and bob %d", len(alice.Received()), len(bob.Received()))
	}
	run(t, app, "--game", "alice="+alice.Addr(), "call", "look").exits(0).prints("hall")
}

func TestABridgeForOneGameRefusesSeveral(t *testing.T) {
	var addr string
	app := cli.App{Name: "demo", Game: "127.0.0.1:", Setup: func(b *bridge.Bridge, env cli.Env) error {
		addr = env.Addr
		b.Attach("game", dial(env.Addr, env))
		return nil
	}}
	if run(t, app, "--game", "b=2,a=1,c=3", "tools").exits(2).says("holds one game"); addr != "127.0.0.1:1" {
		t.Errorf("Addr is %s, want that of the first game", addr)
	}
}

func TestAProgramHasTheStandardToolsUnlessItSaysOtherwise(t *testing.T) {
	app := offline()
	run(t, app, "tools").omits("batch")
	app.NoBuiltIns = false
	run(t, app, "tools").prints("look", "game_status", "batch", "game_observe", "read_result")
}

func TestAProgramsOwnHandlerTakesTheLogWithoutItsSecrets(t *testing.T) {
	var log output
	app := offline()
	app.LogHandler = slog.NewJSONHandler(&log, nil)
	app.Commands = []cli.Command{{Name: "note", Run: func(_ context.Context, _ *bridge.Bridge, env cli.Env, _ []string) error {
		env.Logger.Info("noted", "password", "hunter2")
		env.Logger.With("a", 1).WithGroup("b").Debug("in detail")
		return nil
	}}}
	run(t, app, "note").exits(0).omits("noted")
	check.Says(t, log.String(), `"msg":"noted","password":"[redacted]"`)
	check.Omits(t, log.String(), "in detail")
	run(t, app, "note", "--log-level", "debug").exits(0)
	check.Says(t, log.String(), "in detail")
}
