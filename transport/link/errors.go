package link

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/transport"
)

var (
	// ErrNotSent marks a call that never reached the game.
	ErrNotSent = errors.New("not sent")

	// ErrOutcomeUnknown marks a call that may have reached the game, and got no
	// usable reply.
	ErrOutcomeUnknown = errors.New("outcome unknown")

	// ErrDropped goes with ErrOutcomeUnknown when the cause is a connection
	// that broke, as opposed to a timeout or an unreadable reply.
	ErrDropped = errors.New("the connection was lost before the game answered")

	// ErrPassword is a [transport.ErrRejected] for a dial, a handshake or an
	// envelope's Decode to return, wrapped or not. Servers ban a client that keeps
	// guessing, so the link then logs in only for a call, and once for each.
	ErrPassword = fmt.Errorf("%w over the password", transport.ErrRejected)
)

// A GameError is the game's own report that a call failed.
type GameError struct {
	// Code is the game's code as text, whether it sent a number or a word. For
	// an HTTP error with no code of its own it is like "HTTP 404".
	Code string
	// Message is the game's explanation.
	Message string
	// Data is whatever else the game said about the failure, as JSON.
	Data json.RawMessage
}

// Error returns all that the game said.
func (e *GameError) Error() string {
	text := "the game refused"
	if e.Message != "" {
		text += ": " + e.Message
	}
	if e.Code != "" {
		text += " (code " + e.Code + ")"
	}
	if len(e.Data) > 0 {
		text += "; data: " + string(e.Data)
	}
	return jsonx.EscapeText(text)
}

// A Failure is a call that got no usable answer from the game. It matches its
// Kind, and whatever its Cause matches other than the outcome of another call.
type Failure struct {
	// Kind is [ErrNotSent] or [ErrOutcomeUnknown].
	Kind error
	// Cause says what went wrong.
	Cause error
	// Temporary says that the same call may succeed later with nothing changed,
	// as when the game is loading.
	Temporary bool

	dropped bool
}

// Error says what went wrong. Test for the kind with [errors.Is].
func (f *Failure) Error() string {
	if cause := cmp.Or(f.Cause, f.Kind); cause != nil {
		return cleanText(cause.Error())
	}
	return "the call failed"
}

// Is serves [errors.Is].
func (f *Failure) Is(target error) bool {
	return errors.Is(f.Kind, target) || f.dropped && target == ErrDropped || masked{f.Cause}.Is(target)
}

// As serves [errors.As].
func (f *Failure) As(target any) bool { return masked{f.Cause}.As(target) }

// masked keeps a cause from giving a failure a second kind. The cause may be
// another call's failure: a handshake's, or the one that cancelled a context.
type masked struct{ cause error }

func (m masked) Is(target error) bool {
	switch target {
	case ErrNotSent, ErrOutcomeUnknown, ErrDropped:
		return false
	}
	return errors.Is(m.cause, target)
}

func (m masked) As(target any) bool {
	_, refusal := target.(**GameError)
	return !refusal && errors.As(m.cause, target)
}
