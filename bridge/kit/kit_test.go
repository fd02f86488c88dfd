package kit_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/bridge/kit"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

const oneAction = `{"version":1,"actions":[{"name":"act"}]}`

func newGame(t *testing.T, f framing.Framing, listing string) *bridgetest.Game {
	fake := bridgetest.NewGame(t, f, link.JSONRPC())
	fake.Reply("$/actions", listing)
	fake.Reply("act", `"done"`)
	return fake
}

// attach uses a framing that no kit does, to show that the wire needs no particular transport.
func attach(t *testing.T, listing string, opts *kit.Options) (*bridgetest.Game, *bridge.Bridge, *bridge.Game) {
	fake := newGame(t, framing.BigEndian32, listing)
	b := bridge.New("test", nil)
	t.Cleanup(func() { b.Close() })
	game := kit.Attach(b, map[string]string{"game": ""}, func(string) transport.Transport { return fake.Transport() }, opts)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := bridge.Poll(ctx, func(ctx context.Context) (bool, error) { b.Tools(ctx); return b.Unannounced() == nil, nil }); err != nil {
		t.Fatal(err)
	}
	return fake, b, game
}

func TestWhatAGameSaysOfItselfAndItsActions(t *testing.T) {
	_, b, _ := attach(t, `{"version":1.0,"name":"Two\nLines","instructions":"Dig first.","actions":[
		{"name":"plain"}, {"name":"adds","destructive":false,"timeout":90.5}, {"name":"wipes","destructive":true,"timeout":1e300},
		{"name":"reads","read_only":true,"timeout":-1}]}`, nil)
	if got, want := bridgetest.Connect(t, b).InitializeResult().Instructions, `The game is "Two\nLines". Dig first.`; got != want {
		t.Errorf("the instructions are %q, want %q", got, want)
	}
	for name, want := range map[string]bridge.Tool{
		"plain": {Destructive: true}, "adds": {Timeout: 90500 * time.Millisecond}, "wipes": {Destructive: true, Timeout: 24 * time.Hour}, "reads": {},
	} {
		got, err := b.Tool(t.Context(), name)
		if err != nil || got.Destructive != want.Destructive || got.Timeout != want.Timeout {
			t.Errorf("%s: destructive %v, timeout %v (%v)", name, got.Destructive, got.Timeout, err)
		}
	}
}

func TestLongInstructionsAreCut(t *testing.T) {
	_, b, _ := attach(t, `{"instructions":"`+strings.Repeat("é", 50_000)+`","actions":[]}`, nil)
	if got := bridgetest.Connect(t, b).InitializeResult().Instructions; len(got) > 17<<10 || !strings.HasSuffix(got, "were cut)") {
		t.Errorf("they are %d bytes", len(got))
	}
}

func TestWhatAKitCannotTakeIsNotSent(t *testing.T) {
	fake, _, game := attach(t, oneAction, nil)
	call := func(value string) error {
		_, err := game.Call(t.Context(), link.Request{Method: "act", Params: json.RawMessage(`{"value": ` + value + ` }`)})
		return err
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for value, limit := range map[string]string{
		`"` + strings.Repeat("x", 1<<20) + `"`: "1 MiB", nested(63): "64 levels",
		`1e309`: "64-bit float", `[0, -1.5E+309 , 0]`: "64-bit float", strings.Repeat("9", 310): "64-bit float",
	} {
		if err := call(value); !errors.Is(err, link.ErrNotSent) || !strings.Contains(err.Error(), limit) {
			t.Errorf("%.20s: %v", value, err)
		}
	}
	if n := fake.Runs("act"); n > 0 {
		t.Errorf("%d reached the game", n)
	}
	for _, value := range []string{`"` + strings.Repeat("x", 1<<20-100) + `"`, nested(62), `[1.7e308, 1e-400, true, "1e309", {"2":3}]`} {
		if err := call(value); err != nil {
			t.Errorf("%.20s: %v", value, err)
		}
	}
}

func TestOnlyARefusalReadsAsOne(t *testing.T) {
	fake, _, game := attach(t, oneAction, nil)
	for code, want := range map[string]error{"-32000": nil, "-32603": link.ErrOutcomeUnknown, "-32002": link.ErrNotSent} {
		fake.Refuse("act", code, "the token is broken")
		_, err := bridge.Call[any](t.Context(), game, "act", nil)
		if errors.As(err, new(*link.GameError)) != (want == nil) || want != nil && !errors.Is(err, want) {
			t.Errorf("%s: %v", code, err)
		}
		check.Says(t, err.Error(), "the token is")
	}
}

func TestACallThatIsGivenUpIsCancelledAndEveryMessageHasTheToken(t *testing.T) {
	var log strings.Builder
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	fake, b, game := attach(t, oneAction, &kit.Options{Token: `s3"cret-42`, Link: link.Options{Logger: logger}})
	fake.Reply("act", `"it is s3\"cret-42"`)
	if reply, err := bridge.Call[string](t.Context(), game, "act", nil); err != nil || strings.Contains(reply, "cret-42") {
		t.Errorf("got %q, %v", reply, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	fake.Handle("slow", func(r *bridgetest.Request) (any, error) {
		cancel()
		<-r.Context().Done()
		return nil, nil
	})
	if _, err := bridge.Call[any](ctx, game, "slow", nil); !errors.Is(err, link.ErrOutcomeUnknown) {
		t.Fatal(err)
	}
	if slow, got := fake.Wait(3), fake.Wait(4); got.Method != "$/cancel" || got.ID != "" || got.Params != `{"id":`+slow.ID+`}` {
		t.Errorf("after %s came %s", slow.Frame, got.Frame)
	}
	for _, r := range fake.Received() {
		check.Says(t, r.Frame, `"token":"s3\"cret-42"`)
	}
	if b.Close(); strings.Contains(log.String(), "cret-42") {
		t.Errorf("the token is in the log:\n%s", &log)
	}
}

func TestDoctor(t *testing.T) {
	for name, test := range map[string]struct {
		prepare func(*bridgetest.Game)
		status  int
		words   []string
	}{
		"a kit with no ping": {func(g *bridgetest.Game) { g.Refuse("$/ping", "-32601", "unknown") }, 0, []string{"$/actions was answered in"}},
		"another version":    {func(g *bridgetest.Game) { g.Reply("$/actions", `{"version":2,"actions":[]}`) }, 0, []string{"warn", "version 2", "version 1"}},
		"a missing token":    {func(g *bridgetest.Game) { g.Refuse("$/actions", "-32002", "no") }, 1, []string{"GAMEBRIDGE_GAME_PASSWORD", "turned the bridge away"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake := newGame(t, framing.LittleEndian32, oneAction)
			fake.Reply("$/ping", `{}`)
			test.prepare(fake)
			var out strings.Builder
			if got := cli.Run(t.Context(), kit.App("test"), []string{"--game=game=" + fake.Addr(), "doctor"}, cli.Streams{Stdout: &out}); got != test.status {
				t.Errorf("the status is %d:\n%s", got, &out)
			}
			check.Says(t, out.String(), test.words...)
		})
	}
}
