package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/clients"
	"github.com/gamebridge/gamebridge/internal/result"
	"github.com/gamebridge/gamebridge/schema"
)

const readResultName = "read_result"

type readArgs struct {
	Handle string `json:"handle" jsonschema_description:"The handle from the notice on a result that was cut."`
	Offset int    `json:"offset,omitempty" jsonschema:"minimum=0" jsonschema_description:"The byte at which to start reading or searching."`
	Size   int    `json:"size,omitempty" jsonschema:"minimum=0" jsonschema_description:"The most bytes to return. The default suits every client."`
	Search string `json:"search,omitempty" jsonschema:"maxLength=256" jsonschema_description:"Text to find, in any letter case. Each match is shown with its offset and surroundings."`
	result.Selection
}

// AddReadResult adds the tool read_result. A result that is cut then comes with
// a handle, by which the model reads the rest. Results are held for 15 minutes,
// up to 256 of them and 64 MiB.
func (b *Bridge) AddReadResult() {
	input, _ := schema.For[readArgs]() // a test shows that it is valid
	AddRaw(b, Tool{
		Name: readResultName, Input: input, ReadOnly: true, ClosedWorld: true, Local: true, Pinned: true, Meta: builtIn, Uncapped: true, // it cuts its own pages
		Description: "Read more of a result that was cut for its size: from an offset, a selection, or the matches of a search.",
	}, func(ctx context.Context, req *Request) (*Result, error) {
		in, err := schema.Decode[readArgs](req.Args)
		if err != nil {
			return nil, err
		}
		if most := clients.Named(req.ClientName).MaxText; most > 0 && b.opts.MaxResultBytes <= defaultMaxResultBytes {
			in.Size = min(in.Size, most)
		}
		text, err := b.readResult(ctx, in)
		return &Result{Text: text}, err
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
		text = observationOf(seen, in.Selection).with(seen)
	} else if in.Pointer != "" {
		v, err := result.Follow(ctx, text, in.Pointer)
		if err != nil {
			return "", err
		}
		if text = v.Raw; v.Type == gjson.String {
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
