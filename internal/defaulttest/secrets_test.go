package defaulttest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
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
