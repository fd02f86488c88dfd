package bridge

import (
	"context"
	"encoding/json"
	"io"

	"github.com/gamebridge/gamebridge/internal/recording"
	"github.com/gamebridge/gamebridge/transport/link"
)

// A Recording is what [Options.Record] wrote, ready for [Options.Replay]. It
// never changes, so several bridges may share it.
type Recording struct{ calls recording.Recording }

// ReadRecording reads a recording, or several that were appended to one file.
// The last line of each may be broken, as a crash leaves it, and is passed over.
func ReadRecording(r io.Reader) (*Recording, error) {
	calls, err := recording.Read(r)
	if err != nil {
		return nil, err
	}
	return &Recording{*calls}, nil
}

// withRecording wraps the caller of a game if its calls are to be recorded.
func (b *Bridge) withRecording(game string, caller Caller) Caller {
	if b.recorder == nil || caller == nil {
		return caller
	}
	return CallerFunc(func(ctx context.Context, req link.Request) (json.RawMessage, error) {
		reply, err := caller.Call(ctx, req)
		b.recorder.Record(game, req, reply, err)
		return reply, err
	})
}
