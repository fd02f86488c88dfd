package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/clients"
	"github.com/gamebridge/gamebridge/internal/result"
)

const readResultName = "read_result"

type readArgs struct {
	Handle string `json:"handle"`
	Offset int    `json:"offset,omitempty" jsonschema:"minimum=0" jsonschema_description:"The byte at which to start."`
	Size   int    `json:"size,omitempty" jsonschema:"minimum=0" jsonschema_description:"The most bytes."`
	Search string `json:"search,omitempty" jsonschema:"maxLength=256" jsonschema_description:"Text to find, in any letter case."`
	result.Selection
}

// AddReadResult adds the tool read_result. A result that is cut then comes with
// a handle, by which the model reads the rest. Results are held for 15 minutes,
// up to 256 of them and 64 MiB.
func (b *Bridge) AddReadResult() {
	Add(b, Tool{
		Name: readResultName, ReadOnly: true, ClosedWorld: true, Local: true, Pinned: true, Meta: builtIn,
		Uncapped:    true, // it cuts its own pages
		Description: "Read more of a result that was cut: from an offset, by a selection, or by a search.",
	}, func(ctx context.Context, in readArgs) (string, error) {
		if most := clients.Named(scopeOf(ctx).call.ClientName).MaxText; most > 0 &&
			b.opts.MaxResultBytes <= defaultMaxResultBytes {
			in.Size = min(in.Size, most)
		}
		return b.readResult(ctx, in)
	})
}

func (b *Bridge) readResult(ctx context.Context, in readArgs) (string, error) {
	text, ok := b.held.Get(in.Handle)
	if !ok {
		return "", errors.New("no result has this handle; it is mistyped, or has expired or made way for newer ones")
	}
	if in.Narrows() {
		seen, err := in.Select(ctx, text, result.SelectOptions{})
		if err != nil {
			return "", err
		}
		text = observation{}.with(seen, in.Selection)
	} else if in.Pointer != "" {
		v, err := result.Follow(ctx, text, in.Pointer)
		if err != nil {
			return "", err
		}
		text = v.Raw
		if v.Type == gjson.String {
			text = v.Str
		}
	}
	if in.Offset > len(text) {
		return "", fmt.Errorf("offset %d is past the end, which is at %d", in.Offset, len(text))
	}
	size := min(cmp.Or(in.Size, b.opts.pageSize()), b.opts.MaxResultBytes)
	if in.Search != "" {
		return result.Search(ctx, text, in.Search, in.Offset, size)
	}
	return result.Page(text, in.Offset, size, func(offset int) string {
		return fmt.Sprintf(`Call again with "offset":%d.`, offset)
	}), nil
}
