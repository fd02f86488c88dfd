package bridge

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/internal/result"
	"github.com/gamebridge/gamebridge/schema"
	"github.com/gamebridge/gamebridge/transport/link"
)

// lookGrace lets a look that began in time finish, since abandoning a call costs
// some wires their connection.
const lookGrace = time.Second

type observeArgs struct {
	Tool      string    `json:"tool" jsonschema_description:"A read-only tool."`
	Arguments arguments `json:"arguments,omitempty" jsonschema_description:"Its arguments."`
	result.Selection
	Changes bool    `json:"changes,omitempty" jsonschema_description:"Give only what differs from your last look with these same arguments. The first look gives everything."`
	Wait    float64 `json:"wait,omitempty" jsonschema:"minimum=0,maximum=3600" jsonschema_description:"Seconds to keep looking until where matches and, with changes, something differs."`
}

// AddObserve adds the tool game_observe, which runs a read-only tool and gives the
// model less to read: a selection of the result, or what has changed in it, when
// a condition holds. It remembers 64 MiB of last looks.
func (b *Bridge) AddObserve() {
	input, _ := schema.For[observeArgs]() // a test shows that it is valid
	memory := new(result.Memory)
	AddRaw(b, Tool{
		Name: "game_observe", Input: input, Aliases: map[string]string{"name": "tool"},
		ReadOnly: true, ClosedWorld: true, Waits: true, Pinned: true, Meta: builtIn, Timeout: maxTimeout,
		Description: "Run a read-only tool and read less: select a part of its result, get only its changes, or wait for a condition. " +
			"Prefer it to reading a large state again, or to polling. After an action in a batch, it makes act, wait and see one call.",
	}, func(ctx context.Context, req *Request) (*Result, error) {
		in, err := schema.Decode[observeArgs](req.Args)
		if err != nil {
			return nil, err
		}
		o := &observer{bridge: b, observeArgs: in, memory: memory}
		if err := o.identify(ctx, req); err != nil {
			return nil, err
		}
		return o.observe(ctx)
	})
}

// An observer is one call of game_observe.
type observer struct {
	observeArgs
	bridge *Bridge
	memory *result.Memory
	key    result.Key
	seen   *result.Selected // by the latest look that succeeded
	rest   Result           // what else that look gave
}

// identify makes the key under which the same look is found again.
func (o *observer) identify(ctx context.Context, req *Request) error {
	tool, err := o.bridge.Tool(ctx, o.Tool)
	if err != nil {
		return err
	}
	o.Tool = tool.Name
	doc, err := json.Marshal([]any{req.Client, req.ClientName, req.Game, o.Tool, string(o.Arguments.json()), o.Selection})
	o.key = sha256.Sum256(doc)
	return err
}

// observe looks until it has seen enough or its time is up.
func (o *observer) observe(ctx context.Context) (*Result, error) {
	began := time.Now()
	end := began.Add(time.Duration(o.Wait * float64(time.Second)))
	waiting, stop := context.WithDeadline(ctx, end)
	defer stop()
	looking, stop := context.WithDeadline(ctx, end.Add(lookGrace))
	defer stop()
	pauses := pollPauses()

	trouble := o.look(ctx)
	for trouble != nil || !o.satisfied() {
		if trouble != nil && !mayPass(trouble) {
			return nil, trouble
		}
		if !pause(waiting, pauses.NextBackOff()) {
			break
		}
		Report(ctx, link.Progress{Done: time.Since(began).Seconds(), Total: o.Wait, Message: "waiting on " + o.Tool})
		if err := o.look(looking); looking.Err() == nil || err == nil {
			trouble = err
		}
	}
	switch {
	case o.seen == nil:
		return nil, trouble
	case errors.Is(ctx.Err(), context.Canceled): // nobody may read this, so it must not count as seen
		return nil, fmt.Errorf("the wait was given up: %w", ctx.Err())
	}
	return o.answer(ctx, o.Wait > 0 && (trouble != nil || !o.satisfied()), trouble), nil
}

// mayPass reports whether a look that failed so may yet succeed: the game is
// reloading, or lacks a member whose name is no slip for one that it has.
func mayPass(err error) bool {
	missing := new(result.MissingError)
	return temporary(err) || errors.As(err, &missing) && !missing.Slip
}

func (o *observer) look(ctx context.Context) error {
	switch tool, err := o.bridge.Tool(ctx, o.Tool); {
	case err != nil:
		return err
	case !tool.ReadOnly || tool.Relays || tool.Waits:
		return fmt.Errorf("%s was not run, as it is not a read-only tool that answers at once; %s", o.Tool, o.bridge.opts.howToCall(tool))
	}
	res, err := o.bridge.Call(ctx, Request{Name: o.Tool, Args: o.Arguments.json()})
	if err != nil {
		return err
	}
	earlier := o.memory.Last(o.key)
	if o.seen != nil {
		earlier.Text, earlier.Plain = o.seen.Text, o.seen.Plain
	}
	opts := result.SelectOptions{FieldsSeen: !earlier.Plain && earlier.Text != "" && earlier.Text != "[]"}
	if o.Changes {
		opts.Identify = result.ID
	}
	seen, err := o.Select(ctx, res.Text, opts)
	if err == nil {
		o.seen, o.rest = &seen, Result{Images: res.Images, Notices: res.Notices}
	}
	return err
}

// satisfied reports whether the latest look is what was waited for.
func (o *observer) satisfied() bool {
	matched, last := o.seen.Matched || len(o.Where) == 0, o.memory.Last(o.key)
	if !o.Changes || last.Number == 0 || last.Forgotten {
		return matched
	}
	differs := last.Text != o.seen.Text
	if differs && !last.Plain && !o.seen.Plain { // some games write an object's keys in any order
		differs = len(result.Between(last.Text, o.seen.Text)) > 0
	}
	return differs && (matched || o.seen.List) // a list that has emptied is news
}

// An observation is the answer, or the line above one in plain text.
type observation struct {
	TimedOut bool            `json:"timed_out,omitempty"`
	Trouble  string          `json:"last_look_failed,omitempty"`
	Matched  *bool           `json:"matched,omitempty"`
	LeftOut  int             `json:"left_out,omitempty"`
	Look     int             `json:"look,omitempty"`
	Note     string          `json:"note,omitempty"`
	Changes  []result.Change `json:"changes,omitzero"`
	Value    json.RawMessage `json:"value,omitempty"`
}

func observationOf(seen result.Selected, asked result.Selection) observation {
	out := observation{LeftOut: seen.LeftOut}
	if len(asked.Where) > 0 {
		out.Matched = &seen.Matched
	}
	return out
}

func (o *observer) answer(ctx context.Context, timedOut bool, trouble error) *Result {
	seen, out := *o.seen, observationOf(*o.seen, o.Selection)
	if out.TimedOut = timedOut; trouble != nil {
		out.Trouble = trouble.Error()
	}
	if o.Changes {
		last := o.memory.Swap(ctx, o.key, seen.Text, seen.Plain)
		switch out.Look = last.Number + 1; {
		case last.Forgotten:
			out.Note = "the last look has been forgotten, so this is everything"
		case last.Number == 0 || last.Plain != seen.Plain:
		case !seen.Plain:
			out.Changes = append([]result.Change{}, result.Between(last.Text, seen.Text)...)
		case last.Text == seen.Text:
			out.Note, seen.Text = "nothing has changed", ""
		default:
			if lines := result.Lines(last.Text, seen.Text); len(lines) < len(seen.Text) {
				out.Note, seen.Text = "only the lines that changed", lines
			}
		}
	} else if o.memory.Last(o.key).Number > 0 { // later changes start from what was shown last
		o.memory.Swap(ctx, o.key, seen.Text, seen.Plain)
	}
	if o.rest.Text = out.with(seen); o.Changes || o.Pointer != "" || o.Narrows() {
		o.rest.Images = nil
	}
	return &o.rest
}

// with returns the text of an observation of seen.
func (out observation) with(seen result.Selected) string {
	if !seen.Plain && out.Changes == nil {
		out.Value = json.RawMessage(seen.Text)
	}
	doc, _ := jsonx.Marshal(out) // each raw part is valid
	switch {
	case !seen.Plain:
		return string(doc)
	case string(doc) == "{}":
		return seen.Text
	}
	return strings.TrimSuffix(string(doc)+"\n"+seen.Text, "\n")
}
