package link

import (
	"cmp"
	"fmt"
	"log/slog"
	"strings"

	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/internal/redact"
)

func (l *Link) trace(what string, frame []byte) {
	if log := l.opts.Logger; log.Enabled(l.ctx, slog.LevelDebug) {
		log.Debug(what, "frame", cmp.Or(jsonx.EscapeText(sample(frame, 4096, redact.InLogs())), "(empty)"))
	}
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
