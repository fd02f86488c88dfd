// Package launch starts a game, waits until it answers, shows the end of its
// output, and stops it with time to save.
//
// It is for a game that is reached over a socket, a poll or a folder. One that
// talks on its standard streams needs only a [transport.Process].
package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/proctree"
	"github.com/gamebridge/gamebridge/internal/redact"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

// Options says how to start and stop one game. The model has no say in it.
type Options struct {
	// Command is the program and its arguments. No shell is involved. Here and in
	// Env, {port} stands for the port of the game's address and {token} for
	// [Launcher.Token].
	Command []string
	// Dir is the game's working directory. Empty means ours.
	Dir string
	// Env holds KEY=value pairs that are added to our environment, of which the game
	// gets all but the bridge's own secrets.
	Env []string
	// Token is the game's password, which is hidden in its output. Empty means a
	// fresh one of 26 letters and digits, since some servers cut a longer one short.
	Token string

	// Ready is a call that changes nothing, and succeeds once the game has started.
	// With no Method, it is enough that the game can be connected to. A game on
	// UDP needs it, since only a call shows that such a game has gone.
	Ready link.Request
	// ReadyEvery is the pause between tries of Ready. Zero means 200 ms.
	ReadyEvery time.Duration
	// StartWait is how long start_game waits for that. Zero means 45 s.
	StartWait time.Duration

	// Quit, if it has a Method, is the game's own command to save and end.
	Quit link.Request
	// StopWait is how long the game has after Quit, and again after the signal
	// that follows, before it is killed. Zero means 10 s.
	StopWait time.Duration
	// StopWithBridge stops the game when the bridge closes. Otherwise it runs on,
	// which is of no use if only this bridge knows its port or its token.
	StopWithBridge bool
}

// A Launcher runs one game at a time. Its methods may be called concurrently.
type Launcher struct {
	opts     Options
	changing sync.Mutex // held while the game is being started or stopped

	mu   sync.Mutex
	last *run
}

// A run is one life of the game.
type run struct {
	*proctree.Tree
	pid     int
	output  *output
	stopped bool // on purpose; the launcher's mu guards it
}

func (r *run) alive() bool {
	if r == nil {
		return false
	}
	select {
	case <-r.Gone():
		return false
	default:
		return true
	}
}

// New returns a launcher. It does no I/O.
func New(opts *Options) *Launcher {
	l := &Launcher{opts: *cmp.Or(opts, new(Options))}
	o := &l.opts
	o.Token = cmp.Or(o.Token, rand.Text())
	redact.Add(o.Token)
	o.ReadyEvery = cmp.Or(max(o.ReadyEvery, 0), 200*time.Millisecond)
	o.StartWait = cmp.Or(max(o.StartWait, 0), 45*time.Second)
	o.StopWait = cmp.Or(max(o.StopWait, 0), 10*time.Second)
	return l
}

// Token returns what {token} stands for, for the link to present to the game.
func (l *Launcher) Token() string { return l.opts.Token }

func (l *Launcher) latest() *run {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last
}

// Start starts the game's process, and returns its id without waiting for it.
func (l *Launcher) Start(ctx context.Context, game *bridge.Game) (pid int, err error) {
	l.changing.Lock()
	defer l.changing.Unlock()
	return l.start(ctx, game)
}

// start needs l.changing.
func (l *Launcher) start(ctx context.Context, game *bridge.Game) (pid int, err error) {
	if r := l.latest(); r.alive() {
		return 0, fmt.Errorf("the game is already running as process %d", r.pid)
	} else if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	game.Resume()
	cmd, err := l.command(ctx, game)
	if err != nil {
		return 0, err
	}
	r := new(run)
	r.output, err = capture(cmd)
	if err != nil {
		return 0, fmt.Errorf("making a file for the game's output: %w", err)
	}
	r.Tree, err = proctree.Start(cmd, !l.opts.StopWithBridge)
	if err != nil {
		r.output.close()
		return 0, err
	}
	r.pid = cmd.Process.Pid
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = r
	go l.watch(r, game)
	return r.pid, nil
}

func (l *Launcher) command(ctx context.Context, game *bridge.Game) (_ *exec.Cmd, err error) {
	o, port := &l.opts, ""
	if len(o.Command) == 0 {
		return nil, errors.New("there is no program to start; set the launcher's Command")
	}
	words := slices.Concat(o.Command, o.Env)
	if strings.Contains(strings.Join(words, " "), "{port}") {
		if port, err = portOf(ctx, game); err != nil {
			return nil, err
		}
	}
	for i, word := range words {
		words[i] = strings.NewReplacer("{port}", port, "{token}", o.Token).Replace(word)
	}
	cmd := exec.Command(words[0], words[1:len(o.Command)]...)
	cmd.Dir = o.Dir
	cmd.Env = redact.ChildEnv(cmd.Environ(), words[len(o.Command):])
	return cmd, nil
}

// watch has calls say at once that the game has ended, and how.
func (l *Launcher) watch(r *run, game *bridge.Game) {
	r.output.bound(r.Gone())
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.last == r && !r.stopped {
		game.Suspend(fmt.Sprintf("the game is not running, as %s; start it again. Its output ended:\n%s",
			r.ending(), r.output.tail(10)))
	}
}

func (r *run) ending() string {
	if err := r.Err(); err != nil {
		return fmt.Sprint("it ended with ", err)
	}
	return "it ended"
}

// Await returns the game's answer to Ready, once there is one. It fails when ctx
// ends, or the game crashes or turns the bridge away. A process that ends cleanly
// is no failure, since a shop's client may start the game again as its own child.
func (l *Launcher) Await(ctx context.Context, game *bridge.Game) (reply []byte, err error) {
	return l.await(ctx, game, l.latest())
}

// await watches r, which is nil for a game that someone else has started.
func (l *Launcher) await(ctx context.Context, game *bridge.Game, r *run) (reply []byte, err error) {
	ctx, crashed := context.WithCancelCause(ctx)
	defer crashed(nil)
	if r != nil {
		go func() {
			select {
			case <-r.Exited():
				if r.Err() != nil {
					crashed(errors.New(r.ending()))
				}
			case <-ctx.Done():
			}
		}()
	}
	for began := time.Now(); ; {
		bridge.Report(ctx, link.Progress{Done: time.Since(began).Seconds(), Message: "waiting for the game to answer"})
		if reply, err = l.try(ctx, game); err == nil {
			return reply, nil
		} else if errors.Is(err, transport.ErrRejected) {
			crashed(errors.New("it turned the bridge away"))
		}
		select {
		case <-time.After(l.opts.ReadyEvery):
		case <-ctx.Done():
			// As text, since the outcome of that call is not the outcome of the launch.
			err = fmt.Errorf("%w (last attempt: %s)", context.Cause(ctx), err.Error())
			if r != nil {
				err = fmt.Errorf("%w. Its output ended:\n%s", err, r.output.tail(20))
			}
			return nil, err
		}
	}
}
