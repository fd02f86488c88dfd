package launch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/clients"
)

type outputArgs struct {
	Lines int `json:"lines" jsonschema:"default=40,minimum=1,maximum=1000" jsonschema_description:"How many of the last lines to show."`
}

// AddTools adds start_game, stop_game and game_output, for a single game. A tool
// of the program's own with one of those names takes its place. They act on real
// processes, so leave them out where a simulator or a recording plays the game.
func (l *Launcher) AddTools(b *bridge.Bridge, game *bridge.Game) {
	const margin = 5 * time.Second
	builtIn := map[string]any{clients.BuiltInKey: true}
	bridge.Add(b, bridge.Tool{
		Name: "start_game", Additive: true, Idempotent: true, ClosedWorld: true, Waits: true, Meta: builtIn,
		Timeout: l.opts.StartWait + margin,
		Description: "Start the game unless it is running, and wait until it answers. If that takes too long, " +
			"call it again to go on waiting.",
	}, func(ctx context.Context, _ struct{}) (string, error) { return l.startAndAwait(ctx, b, game) })
	bridge.Add(b, bridge.Tool{
		Name: "stop_game", Idempotent: true, ClosedWorld: true, Waits: true, Meta: builtIn, Timeout: 3*l.opts.StopWait +
			margin,
		Description: "Stop the game. It is asked to end and given time to save, and is killed only if it does not.",
	}, func(ctx context.Context, _ struct{}) (string, error) { return l.Stop(ctx, game) })
	bridge.Add(b, bridge.Tool{
		Name: "game_output", ReadOnly: true, ClosedWorld: true, Local: true, Meta: builtIn,
		Description: "Show the end of what the game printed since start_game, and whether it is running. " +
			"Use it after a crash.",
	}, l.showOutput)
	if l.opts.StopWithBridge {
		b.OnClose(func() {
			if l.latest().alive() {
				_, _ = l.Stop(context.Background(), game) // it cannot fail on a game of ours
			}
		})
	}
}

func (l *Launcher) startAndAwait(ctx context.Context, b *bridge.Bridge, game *bridge.Game) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, l.opts.StartWait,
		fmt.Errorf("it did not answer within %v", l.opts.StartWait))
	defer cancel()
	r, said, err := l.ensureStarted(ctx, game)
	if err != nil {
		return "", fmt.Errorf("the game was not started: %w", err)
	}
	if _, err := l.await(ctx, game, r); err != nil {
		return "", fmt.Errorf("%s, but %w", said, err)
	}
	// A game that lists its own tools is of no use before it has.
	if bridge.Poll(ctx, func(context.Context) (bool, error) { return b.Unannounced() == nil, nil }) != nil {
		return "", fmt.Errorf("%s, but %w", said, b.Unannounced())
	}
	return said + ", and it answers.", nil
}

// ensureStarted starts the game unless it is running, and returns its run if that
// is ours. It lets another start or a stop finish first.
func (l *Launcher) ensureStarted(ctx context.Context, game *bridge.Game) (_ *run, said string, err error) {
	const running = "The game was already running"
	l.changing.Lock()
	defer l.changing.Unlock()
	l.recheck(ctx, game)
	if r := l.latest(); r.alive() {
		return r, running, nil
	} else if answers(ctx, game) {
		return nil, running, nil
	}
	pid, err := l.start(ctx, game)
	return l.latest(), fmt.Sprint("Started the game as process ", pid), err
}

func (l *Launcher) showOutput(_ context.Context, in outputArgs) (string, error) {
	r := l.latest()
	switch {
	case r == nil:
		return "", errors.New("this bridge has not started the game, so it has none of its output")
	case r.alive():
		return fmt.Sprintf("The game is running as process %d. Its output so far ends:\n%s",
			r.pid, r.output.tail(in.Lines)), nil
	}
	return fmt.Sprintf("The game that this bridge started is not running, as %s. Its output ended:\n%s",
		r.ending(), r.output.tail(in.Lines)), nil
}
