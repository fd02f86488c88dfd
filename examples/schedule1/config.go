package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxConfigBytes = 1 << 20

// configFlags gives the flag for each key of the Python client's config.json.
var configFlags = map[string]string{
	"host":                          "game-host",
	"port":                          "game-port",
	"log_level":                     "log-level",
	"connection_timeout":            "connect-timeout",
	"reconnect_delay":               "connect-wait",
	"game_il2cpp_path":              "game-il2cpp-path",
	"game_mono_path":                "game-mono-path",
	"game_executable":               "game-executable",
	"game_startup_timeout":          "startup-timeout",
	"game_connection_poll_interval": "poll-interval",
}

// readConfig returns the flags that the settings file sets. The file may be
// missing unless --config names it.
func (s *settings) readConfig() (map[string]string, error) {
	optional := s.config == ""
	if optional {
		self, err := os.Executable()
		if err != nil {
			return nil, fmt.Errorf("cannot look for config.json; give --config: %w", err)
		}
		s.config = filepath.Join(filepath.Dir(self), "config.json")
	}
	file, err := os.Open(s.config)
	if optional && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	defer file.Close()
	flags, err := s.parseConfig(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.config, err)
	}
	return flags, nil
}

func (s *settings) parseConfig(r io.Reader) (map[string]string, error) {
	doc, err := readObject(r)
	if err != nil {
		return nil, err
	}
	flags := map[string]string{}
	for key, value := range doc.All() {
		flag, known := configFlags[strings.ToLower(strings.TrimSpace(key.Str))]
		switch {
		case !known:
			s.unknownKeys = append(s.unknownKeys, key.Str)
		case flags[flag] != "":
			err = errors.New("the key is given twice; keep one")
		default:
			flags[flag], err = s.flagValue(flag, value)
		}
		if err != nil {
			return nil, fmt.Errorf("%q is %.200s: %w", key.Str, value.Raw, err)
		}
	}
	return flags, nil
}

// flagValue writes a value of the file as the flag takes it. The flag does the rest of the checking.
func (s *settings) flagValue(flag string, value gjson.Result) (string, error) {
	text := strings.TrimSpace(value.String())
	switch {
	case text == "":
		return "", nil
	case value.Type == gjson.JSON || value.IsBool():
		return "", errors.New("want text or a number")
	case strings.ContainsAny(text, "\b\f\n\r\t"):
		return "", errors.New(`it holds a control character; write each \ as \\`)
	case strings.HasSuffix(flag, "-path") && !filepath.IsAbs(text):
		return filepath.Join(filepath.Dir(s.config), text), nil
	case flag == "connect-wait": // the Python client made three attempts, with two delays between them
		return duration(text, 2*time.Second)
	case flag == "connect-timeout", flag == "startup-timeout", flag == "poll-interval":
		return duration(text, time.Second)
	}
	return text, nil
}

func duration(count string, unit time.Duration) (string, error) {
	n, err := strconv.ParseFloat(count, 64)
	if err != nil || math.IsNaN(n) || n < 0 || n > 86400 {
		return "", errors.New("want a number of seconds up to 86400, like 2.5")
	}
	return time.Duration(n * float64(unit)).String(), nil
}

func readObject(r io.Reader) (none gjson.Result, _ error) {
	text := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	doc, err := io.ReadAll(io.LimitReader(text, maxConfigBytes+1))
	if err != nil {
		return none, err
	}
	if len(doc) > maxConfigBytes {
		return none, errors.New("the file is over 1 MiB; check that it is the settings file")
	}
	line := func(offset int) int { return 1 + bytes.Count(doc[:offset], []byte("\n")) }
	if i := bytes.IndexAny(doc, "\x00\uFFFD"); i >= 0 {
		return none, fmt.Errorf("line %d: the text is in an unknown encoding; save the file as UTF-8", line(i))
	}
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(doc, new(json.RawMessage)), &syntax) {
		return none, fmt.Errorf(`line %d: %w; JSON takes no comments or trailing commas, and a \ is written \\`,
			line(max(int(syntax.Offset)-1, 0)), syntax)
	}
	if object := gjson.ParseBytes(doc); object.IsObject() {
		return object, nil
	}
	return none, errors.New(`line 1: want an object, like {"port": 8765}`)
}
