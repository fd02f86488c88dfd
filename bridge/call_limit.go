package bridge

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/gamebridge/gamebridge/internal/clients"
	"github.com/gamebridge/gamebridge/internal/clip"
	"github.com/gamebridge/gamebridge/internal/picture"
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
func (c *call) present(ctx context.Context, result *Result, err error) (*Result, error) {
	b, client := c.bridge, clients.Named(c.ClientName)
	limit := b.opts.MaxResultBytes
	if limit < 0 || c.entry != nil && c.entry.Uncapped {
		return result, err
	}
	if err != nil {
		result = shown(err)
	}
	// Whoever sets a higher limit knows their client better than we do.
	if len(result.Text) > limit || limit <= defaultMaxResultBytes && !client.Takes(result.Text) {
		result.Text = b.cut(result.Text)
	} else if err != nil && len(result.Images) == 0 {
		return nil, err
	}
	fitImages(ctx, result, client)
	if err != nil {
		return nil, &ResultError{Result: *result, cause: err}
	}
	return result, nil
}

// shown returns what the model is given of an error.
func shown(err error) *Result {
	var result Result
	if e := new(ResultError); errors.As(err, &e) {
		result = e.Result
	}
	result.Text = err.Error()
	return &result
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
	if e := b.lookup(readResultName); e != nil && b.keeps.Load() && b.offers(e) {
		handle := b.held.Put(text)
		next = func(offset int) string {
			return fmt.Sprintf(`Read on with %s {"handle":%q,"offset":%d}, or give it a search, or a pointer with where, fields or limit.`, readResultName, handle, offset)
		}
	}
	return clip.Page(text, 0, b.opts.pageSize(), next)
}

// fitImages converts and scales the images of r, or leaves them out, and says so.
func fitImages(ctx context.Context, r *Result, client clients.Client) {
	if len(r.Images) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, picture.MaxTime)
	defer cancel()
	room := client.ImageRoom(len(r.Images), imageBytes(r.Images))
	var kept []Image
	for i, image := range r.Images {
		fitted, err := picture.Fit(ctx, image.Data, room, client.MaxSide)
		// A known client may end its conversation over a broken image. Others judge for themselves.
		if err != nil && (client.Name != "" || !errors.Is(err, picture.ErrUnread)) {
			r.Text += fmt.Sprintf("\n\n[Image %d, of %d bytes, was left out: %v.]", i+1, len(image.Data), err)
			continue
		}
		if kept = append(kept, Image{fitted.Data, fitted.MIMEType}); fitted.Size != fitted.Original {
			was, is := fitted.Original, fitted.Size
			r.Notices = append(r.Notices, fmt.Sprintf("Image %d was scaled from %dx%d to %dx%d pixels. Multiply its coordinates by %.4g to get the game's.",
				len(kept), was.X, was.Y, is.X, is.Y, float64(was.X)/float64(is.X)))
		}
	}
	r.Images = kept
}

func imageBytes(images []Image) (size int) {
	for _, image := range images {
		size += len(image.Data)
	}
	return size
}
