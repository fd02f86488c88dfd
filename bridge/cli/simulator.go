package cli

import (
	"context"
	"io"
	"log/slog"
)

// Simulator makes an [App.Sim] from a function that starts a simulated game. The
// game's Addr is where it listens, and its Close is called when the program ends.
func Simulator[Game interface {
	Addr() string
	Close() error
}](start func() (Game, error)) func(context.Context, *slog.Logger) (string, io.Closer, error) {
	return func(context.Context, *slog.Logger) (string, io.Closer, error) {
		game, err := start()
		if err != nil {
			return "", nil, err
		}
		return game.Addr(), game, nil
	}
}
