package defaulttest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/internal/check"
)

func debugLog(w io.Writer) *slog.Logger {
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func TestAChildGetsNoneOfTheBridgesSecretsAndShowsNoneOfItsOwn(t *testing.T) {
	t.Setenv("STEAM_TOKEN", "steam-0123456789")
	t.Setenv("GAMEBRIDGE_TOKEN", "bridge-0123456789")
	child := fmt.Sprintf(`command: [%q], env: {PLAY: environment}`, os.Args[0])

	launched := appOf(t, `game: {address: "127.0.0.1:0", launch: {`+child[:len(child)-1]+`, PORT: "{port}"}}}`)
	_, printed := run(t, launched, "call", "start_game")
	check.Says(t, printed, "signing in with [redacted]", "PLAY=environment")
	check.Omits(t, printed, "0123456789", "GAMEBRIDGE_TOKEN")

	owned := appOf(t, "game: {transport: process, connect_wait: -1s, "+child+"}\ntools: {look: }")
	_, printed = run(t, owned, "--log-level", "info", "call", "look")
	check.Says(t, printed, "signing in with [redacted]")
	check.Omits(t, printed, "0123456789")
}

func TestTheGamesPasswordIsHiddenInWhatAHandlerSays(t *testing.T) {
	t.Setenv("GAMEBRIDGE_GAME_PASSWORD", "open-sesame-7")
	app := cli.App{Name: "test", Setup: func(b *bridge.Bridge, env cli.Env) error {
		bridge.Add(b, bridge.Tool{Name: "tell"}, func(context.Context, none) (string, error) { return "it is " + env.Password, nil })
		bridge.Add(b, bridge.Tool{Name: "fail"}, func(context.Context, none) (string, error) {
			return "", errors.New("it is " + env.Password)
		})
		return nil
	}}
	for _, tool := range []string{"tell", "fail"} {
		_, printed := run(t, app, "call", tool)
		check.Equal(t, printed, "it is [redacted]\n")
	}
}

func TestARecordingTellsCredentialsFromAGamesTokens(t *testing.T) {
	const pieces = `{"token":"red_pawn_12","secret":{"behind_the_second_door":"a cave","at":0.12345678901234567}}`
	for state, kept := range map[string]bool{
		pieces: true,
		`{"token":"Bearer eyJhbGci.abc123.def456"}`:          false,
		`{"bot_token":{"value":"sk-live-0123456789abcdef"}}`: false,
		`{"secret":12345678901234567890}`:                    false,
		`{"token":"a8f3k2m9"}`:                               false,
	} {
		file := new(buffer)
		b := newBridge(t, &bridge.Options{Record: file})
		_ = (&world{state: state}).setUp(b, cli.Env{})
		call(t, b, "state", "")
		check.Equal(t, fmt.Sprint(state, strings.Contains(file.String(), state)), fmt.Sprint(state, kept))
	}
}

func TestACallWithASecretReplaysFromTwoRuns(t *testing.T) {
	file := new(buffer)
	signIn := func(opts *bridge.Options) {
		game := newBridge(t, opts).Attach("game", &world{state: `"welcome"`})
		got, err := bridge.Call[string](t.Context(), game, "sign_in", map[string]string{"password": "x"})
		check.Equal(t, fmt.Sprint(got, err), "welcome<nil>")
	}
	signIn(&bridge.Options{Record: file})
	signIn(&bridge.Options{Record: file})
	recording, _ := bridge.ReadRecording(strings.NewReader(file.String()))
	signIn(&bridge.Options{Replay: recording})
}
