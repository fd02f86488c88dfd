package bridge_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

func replaying(t testing.TB, recording string) (*bridge.Bridge, *bridge.Game) {
	t.Helper()
	rec, err := bridge.ReadRecording(strings.NewReader(recording))
	if err != nil {
		t.Fatal(err)
	}
	b := newBridge(t, &bridge.Options{Replay: rec})
	return b, b.Attach("game", bridge.CallerFunc(func(context.Context, link.Request) (json.RawMessage, error) {
		t.Error("the game was called")
		return nil, nil
	}))
}

func TestAReplayGivesWhatWasRecordedInOrderWithoutSecrets(t *testing.T) {
	var recording bytes.Buffer
	b, game, fake := attached(t, &bridge.Options{Record: &recording})
	fake.Handle("roll", func(*bridgetest.Request) (any, error) { return 9007199254740990 + fake.Runs("roll"), nil })
	fake.Reply("login", `{"user":"<ann>","session_token":"hunter3"}`)
	fake.Refuse("open", "7", "locked")
	fake.Inject("spawn", bridgetest.DropAfter)
	play := func(b *bridge.Bridge, game *bridge.Game, login string) (outcomes []string) {
		for _, name := range []string{"roll", "login", "open", "spawn"} {
			bridge.Forward[map[string]any](b, game, bridge.Tool{Name: name})
		}
		check.Says(t, call(t, b, "login", login), `"user":"<ann>"`)
		for _, name := range []string{"roll", "open", "roll", "spawn"} {
			text, err := try(t, b, name, "")
			outcomes = append(outcomes, fmt.Sprint(text, err, errors.Is(err, link.ErrDropped), errors.As(err, new(*link.GameError))))
		}
		return outcomes
	}
	live := play(b, game, `{"name":"ann","password":"hunter2","at":[10,0.5]}`)
	check.Equal(t, strings.Contains(recording.String(), "hunter"), false)

	b, game = replaying(t, recording.String())
	check.Equal(t, fmt.Sprint(play(b, game, `{"at":[10.0,0.50],"password":"other","name":"ann"}`)), fmt.Sprint(live))
	check.Says(t, failure(t, b, "roll", ""), "not in the recording", "all 2")
	check.Says(t, failure(t, b, "login", `{"name":"bob"}`), "not in the recording", `{"name":"bob"}`)
}

func version1(t testing.TB) string {
	text, err := os.ReadFile("testdata/recording-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// The fixture is a promise to users. Never edit it; add one for a new version.
func TestAVersion1RecordingOpensWholeHoweverItWasSaved(t *testing.T) {
	text := version1(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, saved := range map[string]string{
		"as written": text, "BOM": "\uFEFF" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "UTF-16": utf16,
		"no last newline": strings.TrimSpace(text), "quoted version": strings.Replace(text, ":1,", `:"1",`, 1),
	} {
		t.Run(name, func(t *testing.T) {
			b, game := replaying(t, saved)
			bridge.Announce(b, game, catalog)

			check.Equal(t, names(t, b), pair+" look open_door")
			check.Equal(t, call(t, b, "look", ""), "a closed door")
			check.Equal(t, failure(t, b, "open_door", `{"id":1}`).Error(), `the game refused: no such door (code -32000); data: {"doors":[9007199254740993]}`)
			isOnly(t, failure(t, b, "open_door", `{"id":9007199254740993}`), link.ErrNotSent)
			isOnly(t, failure(t, b, "open_door", `{"id":9007199254740993}`), link.ErrOutcomeUnknown)
			check.Equal(t, errors.Is(failure(t, b, "open_door", `{"id":9007199254740993}`), link.ErrDropped), true)
			check.Equal(t, failure(t, b, "open_door", `{"id":9007199254740993}`).Error(), "a wrapper's own error")
			check.Equal(t, call(t, b, "open_door", `{"id":9007199254740993}`), `{"open":true}`)
			check.Equal(t, call(t, b, "look", ""), "an open door")
		})
	}
}

func TestARecordingIsReadableWhereverACrashCutsIt(t *testing.T) {
	text := version1(t)
	for end := strings.IndexByte(text, '\n'); end < len(text); end++ {
		if _, err := bridge.ReadRecording(strings.NewReader(text[:end] + "\n" + text[:end])); err != nil {
			t.Fatalf("cut at %d: %v", end, err)
		}
	}
}

// endless is a line that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestWhatIsNotARecordingIsRefusedWithItsLine(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads 128 MiB")
	}
	const header, ok = `{"gamebridge_recording":1}` + "\n", `{"game":"game","method":"m"}` + "\n"
	for text, want := range map[string]string{
		ok:                               "line 1: this is not a recording",
		`{"gamebridge_recording":2}`:     "upgrade the bridge",
		header + `{"game"` + "\n" + ok:   "line 2",
		header + ok + `{"game":7}`:       "line 3",
		header + `{"something":"other"}`: "line 2 is not a call",
	} {
		_, err := bridge.ReadRecording(strings.NewReader(text))
		check.Says(t, err, want)
	}
	_, err := bridge.ReadRecording(io.LimitReader(endless{}, 129<<20))
	check.Says(t, err, "longer than 128 MiB")
}

type fullDisk struct{ writes int }

func (d *fullDisk) Write([]byte) (int, error) {
	d.writes++
	return 0, errors.New("disk full")
}

func TestARecordingThatCannotBeWrittenFailsNoCall(t *testing.T) {
	disk := new(fullDisk)
	b := newBridge(t, &bridge.Options{Record: disk})
	bridge.Forward[none](b, b.Attach("game", announcing("")), bridge.Tool{Name: "look"})
	check.Equal(t, call(t, b, "look", "")+call(t, b, "look", ""), "looklook")
	check.Equal(t, disk.writes, 1)
}

func FuzzReadRecording(f *testing.F) {
	f.Add(version1(f))
	f.Add(`{"gamebridge_recording":"1"}` + "\n" + `{"game":"game","method":"list","result":{"tools":[{"name":"look"}]}}` + "\n{")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := bridge.ReadRecording(strings.NewReader(text)); err != nil {
			return
		}
		b, game := replaying(t, text)
		bridge.Announce(b, game, catalog)
		for _, tool := range b.Tools(t.Context()) {
			if _, err := try(t, b, tool.Name, ""); err != nil && strings.Contains(err.Error(), "the tool crashed") && !strings.Contains(text, "crashed") {
				t.Fatal(err)
			}
		}
	})
}

func TestAReplyThatIsNotJSONIsRecordedAsText(t *testing.T) {
	var recording bytes.Buffer
	b := newBridge(t, &bridge.Options{Record: &recording})
	bridge.Forward[none](b, b.Attach("game", bridge.CallerFunc(func(context.Context, link.Request) (json.RawMessage, error) {
		return []byte("a cave"), nil
	})), bridge.Tool{Name: "look"})
	check.Equal(t, call(t, b, "look", ""), "a cave")

	b, game := replaying(t, recording.String())
	bridge.Forward[none](b, game, bridge.Tool{Name: "look"})
	check.Equal(t, call(t, b, "look", ""), "a cave")
}

func TestAPasswordIsHiddenByValueInARecordingThatStillReplays(t *testing.T) {
	var recording bytes.Buffer
	fake := newGame(t)
	fake.Handle("say", func(r *bridgetest.Request) (any, error) { return r.Params, nil })
	say := func(opts *bridge.Options) string {
		b := newBridge(t, opts)
		game := b.Attach("game", wrapper{fake.Link(&link.Options{Secrets: []string{"hunter2-by-value"}})})
		bridge.Forward[map[string]string](b, game, bridge.Tool{Name: "say"})
		return call(t, b, "say", `{"text":"it is hunter2-by-value"}`)
	}
	live := say(&bridge.Options{Record: &recording})
	check.Says(t, fake.Wait(1).Params, "hunter2-by-value")
	check.Equal(t, strings.Contains(live+recording.String(), "hunter2-by-value"), false)
	rec, err := bridge.ReadRecording(&recording)
	check.Equal(t, err, nil)
	check.Equal(t, say(&bridge.Options{Replay: rec}), live)
}
