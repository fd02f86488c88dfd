package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"time"

	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport"
)

var (
	errClosed  = errors.New("the link is closed")
	errCrashed = errors.New("a part of the link crashed, which is a bug in the bridge")
)

// notSent is the failure of a call that was held up before it could go.
func notSent(cause error) error {
	return &Failure{Kind: ErrNotSent, Cause: cause, Temporary: !errors.Is(cause, errClosed)}
}

// unsendable is the failure of a call that can never go as it is.
func unsendable(cause error) error { return &Failure{Kind: ErrNotSent, Cause: cause} }

// unknown is the failure of a sent call whose reply did not come.
func unknown(cause error) error {
	return &Failure{Kind: ErrOutcomeUnknown, Cause: cause, Temporary: true}
}

// unusable is the failure of a call that, repeated, would fetch the same bad reply.
func unusable(cause error) error { return &Failure{Kind: ErrOutcomeUnknown, Cause: cause} }

// dropped is the failure of a sent call whose connection ended.
func dropped(cause error) error {
	if isAny(cause, errClosed, framing.ErrTooLarge, framing.ErrMalformed) {
		return unusable(cause)
	}
	return &Failure{
		Kind: ErrOutcomeUnknown, Cause: fmt.Errorf("%w: %w", ErrDropped, plainEOF(cause)),
		Temporary: !errors.Is(cause, errCrashed), dropped: true,
	}
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

func plainEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("the game closed the connection")
	}
	return err
}

// unanswered is the failure of a sent call whose context ended.
func (l *Link) unanswered(ctx context.Context) error {
	switch {
	case errors.Is(context.Cause(ctx), errClosed):
		return unusable(errClosed)
	case !errors.Is(ctx.Err(), context.DeadlineExceeded):
		return unknown(fmt.Errorf("the call was given up before the game answered: %w", ctx.Err()))
	}
	guess := "It may be paused, loading, in the background, showing a dialog or serving another bridge"
	switch traits := l.traits(); {
	case traits.Owned && l.opts.Drain >= 0:
		guess = "It may still be working; it was left running"
	case traits.Lossy:
		guess = "A datagram may have been lost, or dropped by a limit on their rate, or the game has stopped"
	}
	err := fmt.Errorf("the game at %s is connected but not answering (%w). %s", l.addr, ctx.Err(), guess)
	l.health.timedOut(err)
	return unknown(err)
}

// unfinished is the failure of a call that ran out of time while it made progress.
func unfinished(ctx context.Context, took time.Duration) error {
	return unknown(fmt.Errorf("the game was still working on the call after %v (%w), and may yet finish it. "+
		"To wait longer, give the call a longer timeout: in its tool's timeout argument if it has one, "+
		"or else in the bridge's settings", took.Round(100*time.Millisecond), ctx.Err()))
}

// noTurn is the failure of a call whose context ended in the queue.
func noTurn(ctx context.Context) error {
	return notSent(fmt.Errorf("%w while waiting for earlier calls to finish", context.Cause(ctx)))
}

// unreachable is the failure of a call that found no connection.
func (l *Link) unreachable(cause error) error {
	if l.ctx.Err() != nil {
		return notSent(errClosed)
	}
	err := fmt.Errorf("%s at %s: %w", cannotConnect, l.addr, cause)
	if _, reason := l.suspension(); reason != nil {
		return unsendable(reason)
	}
	var handshake *handshakeError
	if errors.As(cause, &handshake) {
		cause = handshake.cause // a game that is loading may refuse a handshake for a while
	}
	switch {
	case isAny(cause, transport.ErrRejected, errCrashed) || l.transportErr() != nil:
		return unsendable(err)
	case handshake != nil:
		return notSent(err)
	}
	return notSent(fmt.Errorf("%s at %s (%w). %s", cannotConnect, l.addr, cause,
		cmp.Or(l.opts.Hint, l.traits().Hint, "Start the game with its mod loaded, and check the address.")))
}

const cannotConnect = "Cannot connect to game"

// A handshakeError is a rejection, unless the handshake was merely cut short.
type handshakeError struct{ masked }

func (e *handshakeError) Error() string { return "the handshake failed: " + e.cause.Error() }

func (e *handshakeError) Is(target error) bool {
	return e.masked.Is(target) || target == transport.ErrRejected &&
		!isAny(e.cause, ErrNotSent, ErrOutcomeUnknown, context.Canceled, context.DeadlineExceeded)
}

// guard runs code that users supply. It may be on a goroutine of the link's or the
// bridge's, where a panic over one odd message would otherwise end the process.
func (l *Link) guard(ctx context.Context, run func() error) (err error) {
	defer func() {
		if v := recover(); v != nil {
			l.opts.Logger.ErrorContext(ctx, "a part of the link panicked", "panic", v, "stack", string(debug.Stack()))
			err = fmt.Errorf("%w: %v", errCrashed, v)
		}
	}()
	return run()
}
