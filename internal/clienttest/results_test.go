//go:build real && unix

package clienttest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport/link"
)

const (
	password  = `open "sesame" \ 7`
	villagers = 8000
)

// values has a result of each JSON type.
var values = map[string]string{
	"object": `{"gold":9007199254740993}`, "array": `["axe","rope"]`, "string": `"Café 村民"`,
	"number": `4217.5`, "boolean": `true`, "null": `null`,
}

func TestWhatTheModelIsSent(t *testing.T) {
	program := bridgetest.Build(t, "./testdata/arena")
	for _, c := range clients {
		for _, transport := range []string{"stdio", "http"} {
			t.Run(c.name+"/"+transport+"/running", func(t *testing.T) {
				game := newGame(t)
				turn := setUp(t, c, transport, program, game).play("arena")
				turn.offers("take", "batch", "read_result", "jump")
				turn.getsEachTypeAndAnError(game)
				turn.getsPictures()
				for _, large := range []string{"census", "half", "log"} {
					turn.readsOn(turn.call("take", `{"name":"`+large+`"}`))
				}
				turn.readsOn(turn.call("census", `{}`))
				turn.shows(turn.call("login", `{}`), "welcome")
				turn.shows(turn.call("batch", `{"calls":[{"tool":"`+turn.prefix+`take","arguments":{"name":"array"}}]}`), "rope")
				turn.end()
			})
			t.Run(c.name+"/"+transport+"/started late", func(t *testing.T) {
				game := newGame(t)
				game.Stop()
				turn := setUp(t, c, transport, program, game).play("arena")
				turn.offers("take", "game_status", "call_game_tool")
				turn.fails(turn.call("take", `{"name":"object"}`), "not sent")
				game.Start()
				turn.reachesALateTool()
				turn.end()
			})
		}
	}
}

// setUp gives the client the entry that config prints. The game's port comes from
// a variable that the client does not have.
func setUp(t *testing.T, c client, transport, program string, game *bridgetest.Game, flags ...string) *user {
	u := newUser(t, c, "GAMEBRIDGE_GAME_PASSWORD="+password, "GAMEBRIDGE_TOKEN=made-up-token")
	_, port, _ := net.SplitHostPort(game.Addr())
	env, args := []string{"ARENA_PORT=" + port}, append(flags, "config", c.name)
	if transport == "http" {
		args = append(args, u.serve(env, program)...)
	}
	u.write(u.project, c.file, u.run(env, program, args...))
	return u
}

func newGame(t *testing.T) *bridgetest.Game {
	game := bridgetest.NewGame(t, framing.LittleEndian32, link.JSONRPC())
	name := func(r *bridgetest.Request) string { return gjson.Get(r.Params, "name").Str }
	var names []string
	for i := range villagers {
		names = append(names, fmt.Sprintf("villager%04d", i))
	}
	census := map[string]any{"villagers": names}
	game.Handle("census", func(*bridgetest.Request) (any, error) { return census, nil })
	game.Handle("take", func(r *bridgetest.Request) (any, error) {
		switch name(r) {
		case "census":
			return census, nil
		case "half": // within the bridge's usual limit, and past that of each client
			return names[:villagers/2], nil
		case "log": // of many short lines
			return strings.Join(names, "\n"), nil
		case "anvil":
			return nil, &link.GameError{Message: "it is nailed down"}
		}
		return json.RawMessage(values[name(r)]), nil
	})
	game.Handle("photo", func(r *bridgetest.Request) (any, error) {
		width, _ := strconv.Atoi(name(r))
		return map[string]any{"png": noise(width, width/2)}, nil
	})
	game.Handle("login", func(r *bridgetest.Request) (any, error) {
		if name(r) != password {
			return nil, fmt.Errorf("the password came as %q", name(r))
		}
		return "welcome", nil
	})
	game.Reply("list", `[{"name":"jump","description":"Jump.","inputSchema":{"type":"object","properties":{"turn":{"enum":[90,180]}}}}]`)
	game.Reply("jump", `"landed"`)
	return game
}

// noise returns a PNG that does not compress.
func noise(width, height int) []byte {
	picture := image.NewNRGBA(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	for i := 3; i < len(picture.Pix); i += 4 {
		picture.Pix[i] = 255
	}
	var out bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&out, picture)
	return out.Bytes()
}

func (t *turn) offers(want ...string) {
	t.t.Helper()
	got := t.tools()
	for _, name := range want {
		if !slices.Contains(got, name) {
			t.t.Fatalf("%s is not among the tools on offer: %v", name, got)
		}
	}
}

func (t *turn) shows(s sight, want string) {
	t.t.Helper()
	if s.flagged || !strings.Contains(s.text, want) {
		t.t.Errorf("want a success with %q; the model got (as an error: %t) %.600q", want, s.flagged, s.text)
	}
}

func (t *turn) fails(s sight, want string) {
	t.t.Helper()
	if s.flagged != t.client.flagsErrors || !strings.Contains(s.text, want) {
		t.t.Errorf("want a failure with %q; the model got (as an error: %t) %.600q", want, s.flagged, s.text)
	}
}

func (t *turn) getsEachTypeAndAnError(game *bridgetest.Game) {
	for name, value := range values {
		t.shows(t.call("take", `{"name":"`+name+`"}`), strings.Trim(value, `"`))
	}
	t.fails(t.call("take", `{"name":"anvil"}`), "it is nailed down")
	if runs := game.Runs("take"); runs != len(values)+1 {
		t.t.Errorf("the game ran %d calls of %d", runs, len(values)+1)
	}
	t.shows(t.call("jump", `{"turn":90}`), "landed")
}

func (t *turn) getsPictures() {
	if s := t.call("photo", `{"name":"64"}`); len(s.pictures) != 1 || s.pictures[0].Width != 64 {
		t.t.Errorf("want a picture 64 wide; the model got %v and %.600q", s.pictures, s.text)
	}
	// One of 7.7 MiB arrives at its own size, or with that size stated.
	if s := t.call("photo", `{"name":"2320"}`); len(s.pictures) != 1 || s.pictures[0].Width != 2320 && !strings.Contains(s.text, "2320") {
		t.t.Errorf("want a picture that was 2320 wide; the model got %v and %.600q", s.pictures, s.text)
	}
}

var (
	readOn   = regexp.MustCompile(`"handle":"([^"]+)","offset":(\d+)`)
	villager = regexp.MustCompile(`villager(\d{4})`)
)

// readsOn checks that a cut result and its next page both arrive with no gap.
func (t *turn) readsOn(first sight) {
	t.t.Helper()
	// A structured result that is cut comes as a failure, which one client quotes twice.
	notice := readOn.FindStringSubmatch(strings.ReplaceAll(first.text, `\`, ""))
	if notice == nil || first.flagged && !strings.Contains(first.text, "The tool ran, but its result was cut") {
		t.t.Errorf("the model was not told how to read on: %.600q", first.text)
		return
	}
	second := t.call("read_result", fmt.Sprintf(`{"handle":%q,"offset":%s}`, notice[1], notice[2]))
	seen, last := map[int]bool{}, 0
	for _, match := range villager.FindAllStringSubmatch(first.text+second.text, -1) {
		n, _ := strconv.Atoi(match[1])
		seen[n], last = true, max(last, n)
	}
	// The end of a page may split one name.
	if missing := last + 1 - len(seen); missing > 1 || len(seen) < 1500 {
		t.t.Errorf("two pages show %d villagers, and lack %d of the first %d", len(seen), missing, last+1)
	}
}

func (t *turn) reachesALateTool() {
	t.shows(t.call("take", `{"name":"array"}`), "rope")
	// The bridge and then the client learn of it in their own time. The arguments
	// vary, since Gemini CLI ends a turn that repeats a call.
	for try := 0; try < 20; try++ {
		listed := t.call("list_game_tools", `{"search":"`+[]string{"j", "ju", "jum"}[try%3]+`"}`)
		if strings.Contains(listed.text, "Jump.") && (t.client.scripted || slices.Contains(t.tools(), "jump")) {
			break
		}
	}
	t.shows(t.call("call_game_tool", `{"name":"jump"}`), "landed")
	if !t.client.scripted {
		t.offers("jump")
		t.shows(t.call("jump", `{}`), "landed")
	}
}

func TestTheEntryHasOpencodeWaitForASilentCall(t *testing.T) {
	game := newGame(t)
	game.Handle("take", func(r *bridgetest.Request) (any, error) {
		select {
		case <-time.After(65 * time.Second): // past the client's own limit
		case <-r.Context().Done():
		}
		return "at last", nil
	})
	opencode := clients[slices.IndexFunc(clients, func(c client) bool { return c.name == "opencode" })]
	turn := setUp(t, opencode, "stdio", bridgetest.Build(t, "./testdata/arena"), game, "--timeout=2m").play("arena")
	turn.shows(turn.call("take", `{"name":"time"}`), "at last")
	turn.end()
}
