package main

import (
	"encoding/json"
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// flagsAfter returns the value of every flag once the file has been read.
func flagsAfter(t *testing.T, file string, args ...string) (values map[string]string, output string) {
	t.Helper()
	app, set := newApp(), new(flag.FlagSet)
	define := app.Flags
	app.Flags = func(fs *flag.FlagSet) { define(fs); set = fs }
	status, output := run(t, app, append(args, "--config", file, "tools", "s1_get_player")...)
	if status != 0 {
		t.Fatal(output)
	}
	values = map[string]string{}
	set.Visit(func(f *flag.Flag) { values[f.Name] = f.Value.String() })
	delete(values, "config")
	delete(values, "log-file")
	return values, output
}

func TestConfigIsReadHoweverItWasSaved(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "Schedule é")
	quoted, _ := json.Marshal(folder)
	clean := `{
  "host": "127.0.0.2",
  "port": 9000,
  "log_level": "WARNING",
  "connection_timeout": 2.5,
  "reconnect_delay": 3,
  "game_il2cpp_path": ` + string(quoted) + `,
  "game_mono_path": "mono",
  "game_executable": "Other.exe",
  "game_startup_timeout": 90.0,
  "game_connection_poll_interval": 0.5
}
`
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		must(t, err)
		return text
	}
	for name, content := range map[string]string{
		"clean":           clean,
		"byte-order mark": "\ufeff" + clean,
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"letter case":     strings.NewReplacer(`"host`, `"Host`, `"port`, `"PORT`, "WARNING", "Warning").Replace(clean),
		"quoted numbers":  strings.NewReplacer(" 9000", ` "9000"`, " 2.5", ` " 2.5 "`).Replace(clean),
		"a fraction":      strings.ReplaceAll(clean, " 9000", " 9000.0"),
	} {
		file := writeFile(t, "config.json", content)
		got, _ := flagsAfter(t, file)
		if diff := cmp.Diff(map[string]string{
			"game-host": "127.0.0.2", "game-port": "9000", "log-level": "warn", "connect-timeout": "2.5s", "connect-wait": "6s",
			"game-il2cpp-path": folder, "game-mono-path": filepath.Join(filepath.Dir(file), "mono"),
			"game-executable": "Other.exe", "startup-timeout": "1m30s", "poll-interval": "500ms",
		}, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestFlagsBeatTheConfig(t *testing.T) {
	got, _ := flagsAfter(t, writeFile(t, "config.json", `{"port":9000,"game_startup_timeout":5,"host":"127.0.0.2"}`), "--game-port=9001", "--startup-timeout=1m")
	if diff := cmp.Diff(map[string]string{"game-host": "127.0.0.2", "game-port": "9001", "startup-timeout": "1m0s"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestEmptyValuesAreUnsetAndUnknownKeysAreLogged(t *testing.T) {
	got, output := flagsAfter(t, writeFile(t, "config.json", `{"game_mono_path":null,"game_il2cpp_path":"","prot":1}`))
	if len(got) > 0 {
		t.Errorf("set %v", got)
	}
	contains(t, output, "unknown keys", "prot")
}

func TestABrokenConfigNamesTheLineOrKey(t *testing.T) {
	for content, want := range map[string]string{
		"":                                       "line 1",
		"[]":                                     "want an object",
		"{\n\"port\": 1,\n}":                     "line 3",
		"{\r\n// port\r\n}":                      "line 2",
		"{\n\"host\":\"\xe9\"}":                  "line 2: the text is in an unknown encoding",
		"{\n\n" + `"game_mono_path":"C:\Games"}`: `line 3`,
		`{"game_mono_path":"C:\temp"}`:           `"game_mono_path" is "C:\temp": it holds a control character`,
		`{"port":1,"Port":2}`:                    `"Port" is 2: the key is given twice`,
		`{"host":["a"]}`:                         `"host" is ["a"]`,
		`{"reconnect_delay":"NaN"}`:              `"reconnect_delay" is "NaN"`,
		`{"game_startup_timeout":"1,5"}`:         `"game_startup_timeout" is "1,5"`,
		strings.Repeat(" ", maxConfigBytes+1):    "over 1 MiB",
	} {
		file := writeFile(t, "config.json", content)
		status, out := run(t, newApp(), "--config", file, "tools")
		if contains(t, out, file, want); status == 0 {
			t.Errorf("%.50q was accepted", content)
		}
	}
}

func TestAValueInTheConfigIsCheckedAsItsFlagIs(t *testing.T) {
	for content, want := range map[string]string{
		`{"port":"eighty"}`:        `"eighty" for --game-port`,
		`{"port":70000}`:           `"70000" for --game-port`,
		`{"port":80.5}`:            `"80.5" for --game-port`,
		`{"log_level":"LOUD"}`:     `"LOUD" for --log-level`,
		`{"connection_timeout":0}`: "--connect-timeout",
	} {
		status, out := run(t, newApp(), "--config", writeFile(t, "config.json", content), "tools")
		contains(t, out, want)
		if status != 2 {
			t.Errorf("%s gave the status %d", content, status)
		}
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for flag, value := range map[string]string{
		"--config": filepath.Join(t.TempDir(), "missing.json"), "--docs-url": "docs", "--poll-interval": "0s", "--game-executable": "games/a.exe",
	} {
		status, out := run(t, newApp(), flag, value, "tools")
		if contains(t, out, flag); status == 0 {
			t.Errorf("%s %s was accepted", flag, value)
		}
	}
}
