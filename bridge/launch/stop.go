package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/transport/link"
)

// Stop ends the game, and says how: with Quit, then with a signal, and only then
// by killing it. Once begun, that goes on whatever becomes of ctx. Calls then fail
// at once until the game is started again. A game that this launcher did not
// start can only be sent Quit.
func (l *Launcher) Stop(ctx context.Context, game *bridge.Game) (string, error) {
	l.changing.Lock()
	defer l.changing.Unlock()
	r, o := l.latest(), &l.opts
	ours := r.alive()
	switch {
	case ours:
		l.mu.Lock()
		r.stopped = true
		l.mu.Unlock()
	case !answers(ctx, game):
		return "The game is not running.", nil
	case o.Quit.Method == "":
		return "", errors.New("this bridge did not start the game and knows no command to quit it, " +
			"so it was left running")
	}
	game.Suspend("the game was stopped on purpose; start it again first")

	ctx = context.WithoutCancel(ctx)
	said := "The game ended on a signal to do so."
	refusal := new(link.GameError)
	var err error
	if o.Quit.Method != "" {
		asking, cancel := context.WithTimeout(ctx, o.StopWait)
		defer cancel()
		_, err = game.Call(asking, o.Quit) // a game that quits may well not answer
		if !errors.Is(err, link.ErrNotSent) && !errors.As(err, &refusal) {
			l.awaitEnd(asking, r, game)
		}
		switch {
		case !ours && connected(game):
			game.Resume()
			return "", fmt.Errorf("the game did not quit (%w), and this bridge did not start it, "+
				"so it was left running", cmp.Or(err, asking.Err()))
		case ours && !r.alive() && r.Err() != nil:
			return fmt.Sprintf("The game was told to quit, but %s, so it may not have saved. Its output ended:\n%s",
				r.ending(), r.output.tail(10)), nil
		case !r.alive():
			return "The game has quit.", nil
		}
	}
	if r.Stop(o.StopWait) {
		said = fmt.Sprintf("The game was killed, as it had not ended %v after a signal. It may not have saved.",
			o.StopWait)
	}
	if errors.As(err, &refusal) {
		said += fmt.Sprintf(" When it was told to quit, %v", refusal)
	}
	ctx, cancel := context.WithTimeout(ctx, o.StopWait)
	defer cancel()
	l.awaitEnd(ctx, r, game)
	return said, nil
}

// awaitEnd waits until the game has ended and its link has learnt of that, or ctx
// ends. Until then the next call would be written to a dead connection.
func (l *Launcher) awaitEnd(ctx context.Context, r *run, game *bridge.Game) {
	_ = bridge.Poll(ctx, func(ctx context.Context) (bool, error) {
		l.recheck(ctx, game)
		return !r.alive() && !connected(game), nil
	})
}
