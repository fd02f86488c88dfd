package bridge

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/gamebridge/gamebridge/internal/clients"
	"github.com/gamebridge/gamebridge/internal/result"
)

const defaultMaxResultBytes = 64 << 10

// fit makes the outcome of a call suit its client, and adds what that client has
// not been told. A call within another is left as it is.
func (c *call) fit(ctx context.Context, res *Result, err error) (*Result, error) {
	if c.parent != nil {
		return res, err
	}
	res, err = c.present(ctx, res, err)
	return c.withNotices(ctx, res, err)
}

// present makes the outcome of a call fit its client.
func (c *call) present(ctx context.Context, res *Result, err error) (*Result, error) {
	b, client := c.bridge, clients.Named(c.ClientName)
	limit := b.opts.MaxResultBytes
	if limit < 0 || c.entry != nil && c.entry.Uncapped {
		return res, err
	}
	if err != nil {
		res = shown(err)
	}
	// Whoever sets a higher limit knows their client better than we do.
	if len(res.Text) > limit || limit <= defaultMaxResultBytes && !client.Takes(res.Text) {
		res.Text = b.cut(res.Text)
	} else if err != nil && len(res.Images) == 0 {
		return nil, err
	}
	fitImages(ctx, res, client)
	if err != nil {
		return nil, &ResultError{Result: *res, cause: err}
	}
	return res, nil
}

// shown returns what the model is given of an error.
func shown(err error) *Result {
	var res Result
	if e := new(ResultError); errors.As(err, &e) {
		res = e.Result
	}
	res.Text = err.Error()
	return &res
}

// pageSize is the most text that reaches the model whole in every client.
func (o *Options) pageSize() int {
	if o.MaxResultBytes < 0 {
		return math.MaxInt32
	}
	return min(o.MaxResultBytes, clients.PageSize)
}

// cut returns the start of text, after a notice of how to get the rest.
func (b *Bridge) cut(text string) string {
	next := func(int) string { return "The rest was not kept; ask for less." }
	if b.hasBuiltIn(readResultName) {
		handle := b.held.Put(text)
		next = func(offset int) string {
			return fmt.Sprintf(`Read on with %s {"handle":%q,"offset":%d}, or give it a search, or a pointer with where, fields or limit.`, readResultName, handle, offset)
		}
	}
	return result.Page(text, 0, b.opts.pageSize(), next)
}

// fitImages converts and scales the images of r, or leaves them out, and says so.
func fitImages(ctx context.Context, r *Result, client clients.Client) {
	if len(r.Images) == 0 {
		return
	}
	var files [][]byte
	for _, image := range r.Images {
		files = append(files, image.Data)
	}
	kept, notices, leftOut := result.FitImages(ctx, client, files)
	r.Images = nil
	for _, image := range kept {
		r.Images = append(r.Images, Image{image.Data, image.MIMEType})
	}
	r.Notices = append(r.Notices, notices...)
	for _, text := range leftOut {
		r.Text += "\n\n" + text
	}
}

func imageBytes(images []Image) (size int) {
	for _, image := range images {
		size += len(image.Data)
	}
	return size
}
