package defaulttest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/bridge/declare"
	"github.com/gamebridge/gamebridge/internal/check"
)

const consoleFile = "version: 1\ngame:\n  address: 127.0.0.1:1\n  console:\n    end: '^'\n"

// watched serves a file, and returns its path and a test of whether a tool is on
// offer once the bridge has had time to see a change.
func watched(t *testing.T, text string) (path string, offers func(tool string) bool) {
	path = filepath.Join(t.TempDir(), "bridge.yaml")
	check.Equal(t, os.WriteFile(path, []byte(text), 0o600), nil)
	file, err := declare.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	app := file.App(nil)
	b := setUp(t, app, cli.Env{})
	go app.WhileServing(t.Context(), b, cli.Env{Logger: debugLog(t.Output())})
	return path, func(tool string) bool {
		time.Sleep(5 * time.Second)
		_, err := b.Tool(t.Context(), tool)
		return err == nil
	}
}

func TestAToolIsNotReloadedWithoutTheSettingThatGuardsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, offers := watched(t, consoleFile)
		guarded := consoleFile + "    allow: [status]\ntools: {run_command: {command: '{command}', arguments: {command: {type: string}}}}"
		check.Equal(t, os.WriteFile(path, []byte(guarded), 0o600), nil)
		check.Equal(t, offers("run_command"), false)
	})
}

func TestAFileIsNotReloadedWhileItIsBeingSaved(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "windows" {
		t.Skip("this system does not tell whether a file has a writer")
	}
	synctest.Test(t, func(t *testing.T) {
		const head = "version: 1\ngame: {address: '127.0.0.1:1'}\n"
		path, offers := watched(t, head)
		editor, _ := os.Create(path)
		_, _ = editor.WriteString(head + "tools:\n  wipe:\n")
		check.Equal(t, offers("wipe"), false)
		_, _ = editor.WriteString("    params: {dry_run: true}\n")
		editor.Close()
		check.Equal(t, offers("wipe"), true)
	})
}

func TestASaveOfTheSameSizeAndTimeIsSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, offers := watched(t, consoleFile+"tools: {old: {command: a}}")
		before, _ := os.Stat(path)
		check.Equal(t, os.WriteFile(path, []byte(consoleFile+"tools: {new: {command: a}}"), 0o600), nil)
		check.Equal(t, os.Chtimes(path, before.ModTime(), before.ModTime()), nil)
		check.Equal(t, offers("new"), true)
	})
}

func TestAToolThatIsWrongAfterServingBeganCostsOnlyItself(t *testing.T) {
	b, w := newBridge(t, nil), &world{state: `"here"`}
	game := b.Attach("game", w)
	bridge.Forward[none](b, game, bridge.Tool{Name: "state"})
	port := &noticed{Listener: listen(t), accepting: make(chan none, 100)}
	go func() { _ = b.Serve(t.Context(), port, nil) }()
	<-port.accepting
	bridge.Forward[none](b, game, bridge.Tool{Name: "bad name"})
	check.Equal(t, sessionless(t, "http://"+port.Addr().String()+"/mcp").Call("state", ""), "here")
}

func TestConfigChoosesNoPort(t *testing.T) {
	app := appOf(t, `game: {address: "127.0.0.1:0", launch: {command: [game, "{port}"]}}`)
	setup := app.Setup
	app.Setup = func(b *bridge.Bridge, env cli.Env) error {
		err := setup(b, env)
		check.Equal(t, b.Games()[0].Status().Addr, "127.0.0.1:1")
		return err
	}
	status, _ := run(t, app, "config", "claude-code")
	check.Equal(t, status, 0)
}
