package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"strings"
	"time"

	"github.com/gamebridge/gamebridge/framing"
)

// pipeGap is how long a pipe may be missing. A game that serves one client makes
// its pipe anew after each.
const pipeGap = 500 * time.Millisecond

var errNoNamedPipes = errors.New("named pipes exist only on Windows; run the Windows build of the bridge " +
	"(in the game's own Wine or Proton prefix, if it has one), or relay the pipe to TCP")

// A NamedPipe dials a game that serves a named pipe on Windows. Dial waits for a
// pipe that is busy for as long as its context allows, and for one that is
// missing for half a second.
type NamedPipe struct {
	// Name is the pipe's name, with or without \\.\pipe\ before it.
	Name string
	// Framing separates the messages. It is required.
	Framing framing.Framing
}

// String implements [Transport].
func (p *NamedPipe) String() string {
	if strings.HasPrefix(p.Name, `\\`) || strings.HasPrefix(p.Name, "//") {
		return p.Name
	}
	return `\\.\pipe\` + p.Name
}

// Err implements [Checker].
func (p *NamedPipe) Err() error {
	switch path := strings.Split(strings.ReplaceAll(p.String(), "/", `\`), `\`); {
	case len(path) < 5 || !strings.EqualFold(path[3], "pipe") || path[4] == "":
		return fmt.Errorf(`NamedPipe.Name is "%s"; want a name such as MyGame or \\.\pipe\MyGame`, p.Name)
	case runtime.GOOS != "windows":
		return cmp.Or(checkFraming(p.Framing), errNoNamedPipes)
	}
	return checkFraming(p.Framing)
}

// Dial implements [Transport].
func (p *NamedPipe) Dial(ctx context.Context) (Conn, error) {
	if err := p.Err(); err != nil {
		return nil, err
	}
	for missing := time.Duration(0); ; missing += pipeGap / 50 {
		stream, err := dialPipe(ctx, p.String())
		switch {
		case err == nil:
			return NewConn(stream, p.Framing), nil
		case errors.Is(err, context.DeadlineExceeded) && missing == 0:
			return nil, fmt.Errorf("the pipe stayed busy, so another client may have it: %w", err)
		case !errors.Is(err, fs.ErrNotExist) || missing >= pipeGap || !pause(ctx, pipeGap/50):
			return nil, err
		}
	}
}
