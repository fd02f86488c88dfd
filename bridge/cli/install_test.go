package cli_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/check"
)

// emptyProject moves to an empty folder, with an empty home, and puts files in it.
func emptyProject(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA"} {
		t.Setenv(name, home)
	}
	for name, content := range files {
		if os.MkdirAll(filepath.Dir(name), 0o700) != nil || os.WriteFile(name, []byte(content), 0o600) != nil {
			t.Fatalf("cannot write %s", name)
		}
	}
}

func holdsOnly(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		got = append(got, file.Name())
	}
	if strings.Join(got, " ") != strings.Join(want, " ") {
		t.Errorf("%s holds %v, want %v", dir, got, want)
	}
}

func TestInstallWritesWhatConfigPrintsOnce(t *testing.T) {
	emptyProject(t, nil)
	t.Setenv("GAMEBRIDGE_GAME_PASSWORD", "hunter2")
	settings, _ := os.UserConfigDir()
	files := map[string]string{
		"claude-code": ".mcp.json", "cursor": ".cursor/mcp.json", "vscode": ".vscode/mcp.json", "codex": ".codex/config.toml",
		"gemini": ".gemini/settings.json", "opencode": "opencode.json", "claude-desktop": filepath.Join(settings, "Claude", "claude_desktop_config.json"),
	}
	game := newGame(t)
	app := newApp(game.Addr(), announcing)
	for _, client := range everyClient {
		run(t, app, "install", client, "--log-file=log").exits(0).prints("Wrote the entry", filepath.Base(files[client]))
		run(t, app, "install", client, "--log-file=log").exits(0).prints("already has")
		run(t, app, "config", client, "--log-file=log").gives(read(t, files[client])).omits("hunter2")
	}
	holdsOnly(t, ".", ".codex", ".cursor", ".gemini", ".mcp.json", ".vscode", "opencode.json")
	if game.Connections() > 0 {
		t.Error("the game was dialled")
	}
}

func TestInstallBacksUpEachVersionAndKeepsOtherServers(t *testing.T) {
	const original = `{"mcpServers":{"other":{"command":"x","id":9007199254740993}}}`
	emptyProject(t, map[string]string{".mcp.json": original})
	run(t, offline(), "install", "claude-code").exits(0).prints("is .mcp.json.bak.")
	first := read(t, ".mcp.json")
	run(t, offline(), "install", "claude-code", "--read-only").exits(0).prints("is .mcp.json.bak2.")
	holdsOnly(t, ".", ".mcp.json", ".mcp.json.bak", ".mcp.json.bak2")
	now := read(t, ".mcp.json")
	if read(t, ".mcp.json.bak") != original || read(t, ".mcp.json.bak2") != first {
		t.Error("a backup differs from the file as it was")
	}
	if !strings.HasPrefix(now, original[:len(original)-2]) || gjson.Get(now, "mcpServers.demo.args.0").Str != "--read-only" {
		t.Errorf("the file is %s", now)
	}
}

func TestInstallLeavesAloneAFileThatItCannotKeepAndPrintsTheEntry(t *testing.T) {
	for content, cause := range map[string]string{
		"{\n// mine\n}":            "line 2 has a comment",
		"\xff\xfe{\x00}\x00":       "UTF-8",
		"{\x00}\x00":               "UTF-8",
		strings.Repeat(" ", 2<<20): "at most 1 MiB",
		`{"note":"not writable"}`:  "read-only",
	} {
		emptyProject(t, map[string]string{"opencode.json": content})
		if cause == "read-only" && os.Chmod("opencode.json", 0o400) != nil {
			t.Fatal("cannot protect the file")
		}
		run(t, offline(), "install", "opencode").exits(1).gives(run(t, offline(), "config", "opencode").stdout).says("opencode.json was left alone", cause)
		if holdsOnly(t, ".", "opencode.json"); read(t, "opencode.json") != content {
			t.Errorf("%s: the file changed", cause)
		}
	}
}

func TestInstallKeepsALinkAndAPrivateMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes, and links need a privilege")
	}
	emptyProject(t, map[string]string{"dotfiles/mcp.json": "{}"})
	if err := os.Symlink("dotfiles/mcp.json", ".mcp.json"); err != nil {
		t.Fatal(err)
	}
	run(t, offline(), "install", "claude-code").exits(0)
	check.Says(t, read(t, "dotfiles/mcp.json"), `"demo"`)
	for _, name := range []string{".mcp.json", ".mcp.json.bak"} {
		if info, err := os.Stat(name); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s is %v: %v", name, info, err)
		}
	}
}

func TestInstallFindsThePackagedClaudeDesktop(t *testing.T) {
	const file = "local [1]/Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json"
	emptyProject(t, map[string]string{file: "{}"})
	t.Setenv("LOCALAPPDATA", "local [1]")
	run(t, offline(), "install", "claude-desktop").exits(0)
	check.Says(t, read(t, file), `"demo"`)
}

func TestInstallWritesNoSecretAndNoEntryThatCannotStart(t *testing.T) {
	emptyProject(t, nil)
	run(t, fromVariables(), "install", "cursor", "--transport=http", "--token=hunter2").exits(2).says("--token", "GAMEBRIDGE_TOKEN").omits("hunter2")
	run(t, fromVariables(), "install", "codex", "--game-token=hunter2").exits(2).says("--game-token").omits("hunter2")
	run(t, fromVariables(), "install", "emacs").exits(2).says("install needs one of")
	portless := offline()
	portless.Game = "127.0.0.1:"
	run(t, portless, "install", "codex").exits(2).says("--game-port")
	holdsOnly(t, ".")
}
