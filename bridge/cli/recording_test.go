package cli_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
)

const recording = `{"gamebridge_recording":1,"bridge":"demo"}
{"game":"game","method":"look","params":{},"result":{"room":"café"}}
`

func TestARecordingOfSeveralRunsReplaysWithNoGame(t *testing.T) {
	game, file := newGame(t), filepath.Join(t.TempDir(), "new.jsonl")
	game.Refuse("spawn", "7", "no room")
	game.Reply("look", `{"id":9007199254740993,"token":"hunter2-hunter2"}`)
	app := newApp(game.Addr())
	run(t, app, "--record", file, "call", "look").exits(0).prints("hunter2-hunter2")
	refusal := run(t, app, "--record", file, "call", "spawn", "id=1", "name=rat").exits(1).stderr
	dialled := game.Connections()

	run(t, app, "--replay", file, "call", "look").exits(0).gives(`{"id":9007199254740993,"token":"[redacted]"}` + "\n")
	run(t, app, "--replay", file, "call", "spawn", "name=rat", "id=1").exits(1).says(refusal)
	run(t, app, "--replay", file, "call", "spawn", "id=2").exits(1).says("not in the recording")
	if game.Connections() != dialled {
		t.Error("a replay dialled the game")
	}
}

func TestARecordingCutShortByACrashIsAppendedTo(t *testing.T) {
	file, app := tempFile(t, recording+`{"game":"game","method":"spa`), newApp(newGame(t).Addr())
	run(t, app, "--replay", file, "call", "look").exits(0).prints("café")
	run(t, app, "--record", file, "tools").exits(0) // a run with no calls
	run(t, app, "--record", file, "call", "spawn").exits(0)
	run(t, app, "--replay", file, "call", "look").exits(0).prints("café")
	run(t, app, "--replay", file, "call", "spawn").exits(0).gives("spawned\n")
}

func TestARecordingSavedOnWindowsStillWorks(t *testing.T) {
	crlf := strings.ReplaceAll(recording, "\n", "\r\n")
	run(t, offline(), "--replay", tempFile(t, utf16(crlf)), "call", "look").exits(0).prints("café")

	file := tempFile(t, "\ufeff"+crlf)
	run(t, offline(), "--record", file, "call", "spawn").exits(0)
	run(t, offline(), "--replay", file, "call", "look").exits(0).prints("café")
	run(t, offline(), "--replay", file, "call", "spawn").exits(0)
}

func TestRecordLeavesAFileThatItWouldSpoil(t *testing.T) {
	for content, want := range map[string]string{
		"my notes":                          "not a recording",
		"\n{\n  \"port\": 1\n}":             "not a recording",
		strings.Repeat("x", 5000):           "not a recording",
		`{"gamebridge_recording":2}` + "\n": "format 2",
		utf16(recording):                    "not UTF-8",
	} {
		file := tempFile(t, content)
		if run(t, offline(), "--record", file, "call", "look").exits(1).gives("").says(file, "left as it is", want); read(t, file) != content {
			t.Errorf("%.40q was changed", content)
		}
	}
}

func TestAnUnusableFileIsNamed(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "no", "file")
	run(t, offline(), "--replay", missing).exits(1).says("--replay " + missing)
	run(t, offline(), "--record", missing).exits(1).says("--record " + missing)
	run(t, offline(), "--log-file", missing).exits(1).says(missing, "--log-file")
	run(t, offline(), "--replay", tempFile(t, "my notes")).exits(1).says("line 1: this is not a recording")
}

func TestConfigAndReplayStartDialAndWriteNothing(t *testing.T) {
	game, dir := newGame(t), t.TempDir()
	app := newApp(game.Addr(), announcing)
	app.Sim = func(context.Context, *slog.Logger) (string, io.Closer, error) { return "", nil, errors.New("Sim ran") }
	app.OpenLog = func() (*os.File, error) { return nil, errors.New("OpenLog ran") }

	run(t, app, "config", "cursor", "--sim", "--record", filepath.Join(dir, "a"), "--log-file", filepath.Join(dir, "b")).exits(0)
	run(t, app, "config", "cursor", "--replay", filepath.Join(dir, "c")).exits(0)
	run(t, app, "config", "cursor", "--transport", "http", "--http-port", portOf(game.Addr())).exits(0)
	run(t, app, "call", "look", "--sim", "--replay", tempFile(t, recording)).exits(0).prints("café")
	run(t, app, "doctor", "--replay", tempFile(t, recording)).exits(2).says("leave out --replay")
	if made, _ := os.ReadDir(dir); len(made) > 0 || game.Connections() > 0 {
		t.Errorf("the files are %v, and the game was dialled %d times", made, game.Connections())
	}
}

func TestReplayOffersTheToolsThatWereAnnounced(t *testing.T) {
	game, file := newGame(t), tempFile(t, "")
	game.Reply("list", `[{"name":"wave","inputSchema":{"type":"object"}}]`)
	game.Handle("wave", func(*bridgetest.Request) (any, error) { return "waved", nil })
	run(t, newApp(game.Addr(), announcing), "--record", file, "call", "wave").exits(0)
	run(t, newApp(vacantAddr(t), announcing), "--replay", file, "call", "wave").exits(0).gives("waved\n")
}
