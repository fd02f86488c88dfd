package bridge

import (
	"context"
	"strings"
	"time"
)

// instructionsWait is how long a client's greeting waits for a game that is
// being dialled, since no client asks for the instructions again.
const instructionsWait = 500 * time.Millisecond

// SetInstructions sets what the game says of itself, which follows
// [Options.Instructions]. Clients that connect later are given it, and
// list_game_tools shows it to the others. It may be called concurrently.
func (b *Bridge) SetInstructions(text string) { b.gameInstructions.Store(text) }

// instructions returns all that a client would be told on connecting now.
func (b *Bridge) instructions() string {
	text, _ := b.gameInstructions.Load().(string)
	if text == "" {
		return b.opts.Instructions
	}
	return strings.TrimSpace(b.opts.Instructions + "\n\n" + text)
}

func (b *Bridge) awaitInstructions(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, instructionsWait)
	defer cancel()
	b.awaitAnnouncements(ctx)
	return b.instructions()
}
