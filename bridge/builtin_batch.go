package bridge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/schema"
	"github.com/gamebridge/gamebridge/transport/link"
)

const (
	batchName = "batch"
	// maxBatchBytes bounds the results that one batch gathers.
	maxBatchBytes = 64 << 20
)

// arguments are those of another tool, kept as they were written.
type arguments json.RawMessage

func (a *arguments) UnmarshalJSON(doc []byte) error { return (*json.RawMessage)(a).UnmarshalJSON(doc) }

func (arguments) JSONSchemaAlias() any { return map[string]json.RawMessage{} }

type batchArgs struct {
	Calls           []batchCall `json:"calls" jsonschema:"minItems=1,maxItems=100"`
	ContinueOnError bool        `json:"continue_on_error,omitempty"`
	Timeout         float64     `json:"timeout,omitempty" jsonschema:"exclusiveMinimum=0" jsonschema_description:"Seconds for the whole batch. Set it if a step waits long."`
}

type batchCall struct {
	Tool      string    `json:"tool,omitempty"`
	Name      string    `json:"name,omitempty" jsonschema_description:"The same as tool."`
	Arguments arguments `json:"arguments,omitempty"`
}

// A step is the report on one call of a batch.
type step struct {
	Tool   string `json:"tool"`
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`

	text string // its result
}

// AddBatch adds the tool batch, which runs up to 100 calls in order and reports
// on each. Filters, gates and middleware apply to every one, and other clients'
// calls may run between them.
func (b *Bridge) AddBatch() {
	Add(b, Tool{
		Name: batchName, ReadOnly: b.opts.ReadOnly, Relays: true, Pinned: true, Meta: builtIn,
		TimeoutArgument: "timeout", steps: batchSteps,
		Description: "Run several tool calls in order, in one round trip. " +
			"It stops at the first failure unless continue_on_error is set, and undoes nothing.",
	}, b.batch)
}

func batchSteps(args json.RawMessage) (steps []Request) {
	in, _ := schema.Decode[batchArgs](args) // they have been checked
	for _, call := range in.Calls {
		steps = append(steps, Request{Name: cmp.Or(call.Tool, call.Name), Args: json.RawMessage(call.Arguments)})
	}
	return steps
}

func (b *Bridge) batch(ctx context.Context, in batchArgs) (*Result, error) {
	var steps []step
	for i, call := range in.Calls {
		steps = append(steps, step{Tool: cmp.Or(call.Tool, call.Name), Status: "skipped"})
		if steps[i].Tool == "" {
			return nil, fmt.Errorf(`batch was not run; give calls[%d] a "tool"`, i)
		}
	}
	all, size, failed := new(Result), 0, false
	for i, call := range in.Calls {
		s := &steps[i]
		res, err := b.batchStep(ctx, Request{
			Name: s.Tool, Args: json.RawMessage(call.Arguments), Progress: partOf(ctx, i, len(steps)),
		}, size)
		if err != nil {
			res, failed = &advise(err).Result, true
			s.Status, s.Error = "failed", res.Text
		} else {
			s.Status, s.text = "ok", res.Text
			Report(ctx, link.Progress{Done: float64(i + 1), Total: float64(len(steps)), Message: s.Tool})
		}
		all.Images = append(all.Images, res.Images...)
		all.Notices = append(all.Notices, res.Notices...)
		all.extras.content = append(all.extras.content, res.extras.content...)
		size += res.size()
		if err != nil && (!in.ContinueOnError || ctx.Err() != nil) {
			break
		}
	}
	all.Text = report(steps, b.opts.pageSize())
	if failed {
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
	tool, err := b.stepTool(ctx, req)
	switch {
	case err != nil:
		return nil, err
	case tool.Name == batchName && b.hasBuiltIn(batchName):
		return nil, errors.New("a batch cannot hold a batch; list its calls in this one")
	case size > maxBatchBytes:
		return nil, notSent(fmt.Errorf("the results so far exceed %d MiB; use smaller batches", maxBatchBytes>>20))
	}
	req.Name = tool.Name
	if !tool.Waits { // only a wait is long enough to need it
		req.Progress = nil
	}
	return b.Call(ctx, req)
}

// report words the steps. If they will not fit on one page, a summary comes first,
// where it survives the cut.
func report(steps []step, page int) string {
	var results []string
	for _, s := range steps {
		results = append(results, s.json())
	}
	body := `"results":[` + strings.Join(results, ",") + "]}"
	if len(body) < page {
		return "{" + body
	}
	var summary []step
	for _, s := range steps {
		brief := jsonx.Head(s.Error, page/5/len(steps))
		summary = append(summary, step{Tool: jsonx.Head(s.Tool, maxName), Status: s.Status, Error: brief})
	}
	doc, _ := jsonx.Marshal(summary) // it is only strings
	return `{"summary":` + string(doc) + "," + body
}

// json embeds a result that is an object or an array. Text of several lines becomes
// a list with an item to a line, so that the columns of a board still line up.
func (s step) json() string {
	doc, _ := jsonx.Marshal(s) // it is only strings
	if s.Status != "ok" {
		return string(doc)
	}
	out := bytes.NewBuffer(doc[:len(doc)-1])
	switch {
	case jsonx.IsContainer(s.text):
		out.WriteString(`,"result":`)
		_ = json.Compact(out, []byte(s.text)) // it is valid
	case strings.Contains(strings.TrimSuffix(s.text, "\n"), "\n"):
		before := `,"lines":[`
		for line := range strings.SplitSeq(s.text, "\n") {
			fmt.Fprintf(out, "%s\n%s", before, jsonx.Quote(line))
			before = ","
		}
		out.WriteString("\n]")
	default:
		fmt.Fprintf(out, `,"result":%s`, jsonx.Quote(s.text))
	}
	return out.String() + "}"
}
