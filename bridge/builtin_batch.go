package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/internal/result"
	"github.com/gamebridge/gamebridge/transport/link"
)

const (
	batchName = "batch"
	// maxBatchBytes bounds the results that one batch gathers.
	maxBatchBytes = 64 << 20
)

// arguments are those of another tool, kept as they were written.
type arguments map[string]json.RawMessage

func (a arguments) json() json.RawMessage {
	doc, _ := jsonx.Marshal(a) // it was decoded from JSON
	return doc
}

type batchArgs struct {
	Calls           []batchCall `json:"calls" jsonschema:"minItems=1,maxItems=100" jsonschema_description:"The calls, in the order in which to run them."`
	ContinueOnError bool        `json:"continue_on_error,omitempty" jsonschema_description:"Run the remaining calls after one fails."`
	Timeout         float64     `json:"timeout,omitempty" jsonschema:"exclusiveMinimum=0" jsonschema_description:"Seconds for the whole batch. Set it if a step waits long."`
}

type batchCall struct {
	Tool      string    `json:"tool,omitempty" jsonschema_description:"The tool's name."`
	Name      string    `json:"name,omitempty" jsonschema_description:"The same as tool."`
	Arguments arguments `json:"arguments,omitempty" jsonschema_description:"Its arguments."`
}

// A step is the report on one call of a batch.
type step struct {
	Tool   string          `json:"tool"`
	Status string          `json:"status"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
}

type batchReport struct {
	Summary []step `json:"summary,omitempty"` // first, so that it survives a cut
	Results []step `json:"results"`
}

// AddBatch adds the tool batch, which runs up to 100 calls in order and reports
// on each. Filters, gates and middleware apply to every one, and other clients'
// calls may run between them.
func (b *Bridge) AddBatch() {
	Add(b, Tool{
		Name: batchName, ReadOnly: b.opts.ReadOnly, Destructive: !b.opts.ReadOnly, Relays: true, Pinned: true, Meta: builtIn,
		Description: "Run several tool calls in order, in one round trip. Each is reported as ok, failed or skipped. " +
			"It stops at the first failure unless continue_on_error is set, and undoes nothing.",
	}, b.batch)
}

func (b *Bridge) batch(ctx context.Context, in batchArgs) (*Result, error) {
	var steps []step
	for i, call := range in.Calls {
		if steps = append(steps, step{Tool: cmp.Or(call.Tool, call.Name), Status: "skipped"}); steps[i].Tool == "" {
			return nil, fmt.Errorf(`batch was not run; give calls[%d] a "tool"`, i)
		}
	}
	ctx, forgetLooks := result.Provisional(ctx)
	all, size, failed := new(Result), 0, false
	for i, call := range in.Calls {
		s := &steps[i]
		res, err := b.batchStep(ctx, Request{Name: s.Tool, Args: call.Arguments.json(), Progress: partOf(ctx, i, len(steps))}, size)
		if err != nil {
			res, failed = &advise(err).Result, true
			s.Status, s.Error = "failed", res.Text
		} else {
			s.Status, s.Result = "ok", asJSON(res.Text)
			Report(ctx, link.Progress{Done: float64(i + 1), Total: float64(len(steps)), Message: s.Tool})
		}
		all.Images, all.Notices = append(all.Images, res.Images...), append(all.Notices, res.Notices...)
		if size += len(res.Text) + imageBytes(res.Images); err != nil && (!in.ContinueOnError || ctx.Err() != nil) {
			break
		}
	}
	if errors.Is(ctx.Err(), context.Canceled) { // nobody will read what its steps have seen
		forgetLooks()
	}
	if all.Text = report(steps, b.opts.pageSize()); failed {
		return nil, &ResultError{Result: *all}
	}
	return all, nil
}

// partOf passes on the progress of step i as that of a batch of n. The step may
// count anything, so its count is squeezed between i and i+1.
func partOf(ctx context.Context, i, n int) func(link.Progress) {
	return func(p link.Progress) {
		done := max(p.Done, 0)
		Report(ctx, link.Progress{Done: float64(i) + done/(done+1), Total: float64(n), Message: p.Message})
	}
}

// batchStep makes one call, given the size of the results so far.
func (b *Bridge) batchStep(ctx context.Context, req Request, size int) (*Result, error) {
	tool, err := b.Tool(ctx, req.Name)
	switch {
	case err != nil:
		return nil, err
	case tool.Name == batchName && b.hasBuiltIn(batchName):
		return nil, errors.New("a batch cannot hold a batch; list its calls in this one")
	case size > maxBatchBytes:
		return nil, notSent(fmt.Errorf("the results so far exceed %d MiB; use smaller batches", maxBatchBytes>>20))
	}
	if req.Name = tool.Name; !tool.Waits { // only a wait is long enough to need it
		req.Progress = nil
	}
	return b.Call(ctx, req)
}

// report words the steps, with a summary if they will not fit on one page.
func report(steps []step, page int) string {
	all := batchReport{Results: steps}
	doc, _ := jsonx.Marshal(all) // each result is valid JSON
	if len(doc) > page {
		for _, s := range steps {
			all.Summary = append(all.Summary, step{Tool: jsonx.Head(s.Tool, maxName), Status: s.Status, Error: jsonx.Head(s.Error, page/5/len(steps))})
		}
		doc, _ = jsonx.Marshal(all)
	}
	return string(doc)
}

// asJSON embeds an object or array as it is, and anything else as text.
func asJSON(text string) json.RawMessage {
	if jsonx.IsContainer(text) {
		return json.RawMessage(text)
	}
	return jsonx.Quote(text)
}
