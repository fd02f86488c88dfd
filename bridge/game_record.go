package bridge

import (
	"context"
	"encoding/json"
	"io"

	"github.com/gamebridge/gamebridge/internal/recording"
	"github.com/gamebridge/gamebridge/internal/redact"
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

// withRecording wraps the caller of a game whose calls are recorded or replayed.
func (b *Bridge) withRecording(game string, caller Caller, secrets *redact.Values) Caller {
	if b.recorder == nil && b.opts.Replay == nil {
		return caller
	}
	return CallerFunc(func(ctx context.Context, req link.Request) (json.RawMessage, error) {
		recorded := req
		recorded.Params = secrets.JSON(req.Params) // the link hides them in the outcome
		if b.opts.Replay != nil {
			req = recorded
		}
		reply, err := caller.Call(ctx, req)
		if b.recorder != nil {
			b.recorder.Record(game, recorded, reply, err)
		}
		return reply, err
	})
}
