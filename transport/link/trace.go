package link

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/internal/redact"
)

func (l *Link) trace(ctx context.Context, what string, frame []byte) {
	if log := l.opts.Logger; log.Enabled(ctx, slog.LevelDebug) {
		text := jsonx.EscapeText(sample(frame, 4096, redact.InLogs()))
		log.DebugContext(ctx, what, "frame", cmp.Or(text, "(empty)"))
	}
}

// withValues returns a context that ends as ctx does, and has the values of call.
// It is for work that is done for a call and may outlast it.
func withValues(ctx, call context.Context) context.Context {
	return valuesContext{ctx, context.WithoutCancel(call)}
}

type valuesContext struct {
	context.Context
	values context.Context
}

func (c valuesContext) Value(key any) any {
	if v := c.values.Value(key); v != nil {
		return v
	}
	return c.Context.Value(key) // which is also how context.Cause finds the cause
}

// unreadable describes a message that could not be decoded.
func unreadable(frame []byte, cause error) error {
	return fmt.Errorf("the game sent a message that cannot be read (%w): %q",
		cause, sample(frame, 200, redact.InResults()))
}

// sample returns the start of frame, with its secrets hidden before the cut.
func sample(frame []byte, n int, secrets *redact.Values) string {
	// What lies far past the cut cannot change what is hidden before it.
	const margin = 16 << 10
	// The added quote closes a secret that the game, or the margin, left open.
	head := strings.TrimRight(secrets.Piece(string(frame[:min(len(frame), n+margin)])), `\`) + `"`
	head = strings.TrimSuffix(string(redact.JSON([]byte(head))), `"`)
	if len(head) > n || len(frame) > n+margin {
		return fmt.Sprintf("%s... (%d bytes)", jsonx.Head(head, n), len(frame))
	}
	return head
}
