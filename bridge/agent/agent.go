// Package agent lets a local model act through a bridge, with no MCP client.
//
// An [Agent] describes the bridge's tools to a [Model], which answers with
// commentary and with commands like this one:
//
//	{"action": "jump", "parameters": {"height": 2}}
//
// Each command goes through [bridge.Bridge.Call], so it meets the same checks,
// filters and middleware as a client's call. The model is shown the results, and
// may go on for a few steps.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/redact"
)

const (
	// maxTurnBytes bounds a prompt together with its surroundings.
	maxTurnBytes = 256 << 10
	// maxReplyBytes bounds one reply, whatever the model makes of MaxTokens.
	maxReplyBytes = 256 << 10
)

// Options configures an [Agent]. Nil and the zero value are ready to use.
type Options struct {
	// Persona opens the system prompt, and says who the model is.
	Persona string
	// Tools, if set, picks the tools that the model is shown and may call, from
	// those that the bridge offers.
	Tools func(bridge.Tool) bool
	// Constrain has the server hold each reply to a schema made from the tools,
	// so that even a small model names only real actions.
	Constrain bool
	// Logger receives the troubles of [Agent.ServeAsks] and, at debug level,
	// every reply. Nil discards them.
	Logger *slog.Logger

	// Timeout is the deadline of a turn, and counts time spent queued. Zero means
	// 110 s, so that a game hears of it before its kit gives up at 120 s.
	Timeout time.Duration
	// MaxSteps is how many replies the model gives in a turn. Zero means 4. With
	// 1, it sees its results only in the next turn.
	MaxSteps int
	// MaxCommands is how many commands of one reply are run. Zero means 8.
	MaxCommands int
	// MaxTokens caps one reply. Zero means 1024.
	MaxTokens int
	// MaxResultBytes is how much of one result the model is shown. Zero means 4096.
	MaxResultBytes int
	// MaxHistoryBytes is how much text of earlier turns is kept, in whole turns.
	// Zero means 8192, and a negative value none.
	MaxHistoryBytes int
}

// An Agent is one conversation with a model. Its methods may be called
// concurrently, and it takes one turn at a time.
type Agent struct {
	bridge *bridge.Bridge
	model  Model
	opts   Options

	busy    chan struct{} // a token for the turn in progress, which owns history
	history history
}

// New returns an agent that has said nothing yet. It does no I/O.
func New(b *bridge.Bridge, model Model, opts *Options) *Agent {
	o := *cmp.Or(opts, new(Options))
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.Timeout = cmp.Or(max(o.Timeout, 0), 110*time.Second)
	o.MaxSteps = cmp.Or(max(o.MaxSteps, 0), 4)
	o.MaxCommands = cmp.Or(max(o.MaxCommands, 0), 8)
	o.MaxTokens = cmp.Or(max(o.MaxTokens, 0), 1024)
	o.MaxResultBytes = cmp.Or(max(o.MaxResultBytes, 0), 4096)
	o.MaxHistoryBytes = cmp.Or(o.MaxHistoryBytes, 8192)
	return &Agent{bridge: b, model: model, opts: o, busy: make(chan struct{}, 1)}
}

// A Turn is what the model is asked to respond to. Its text may total 256 KiB.
type Turn struct {
	// Prompt is what the player said.
	Prompt string
	// Surroundings describe the moment, in any form.
	Surroundings string
	// Game, if set, names one of several games. The model is not shown the "game"
	// argument and cannot set it, except inside a tool that calls others, such as
	// batch. Leave those out with [Options.Tools].
	Game string
}

// An Outcome is what the model said and did in a turn.
type Outcome struct {
	// Commentary is the text of its replies without their commands, each reply
	// on a new line.
	Commentary string
	// Results has an entry for each command, in order.
	Results []Result
	// OutOfSteps reports that the model has not seen its last results.
	OutOfSteps bool
}

// A Result is one command and what came of it.
type Result struct {
	// Action is the name that the model gave. It is empty if the command was unreadable.
	Action string
	// Parameters are as the model wrote them, or {} if it gave none.
	Parameters json.RawMessage
	// Text is the text of the tool's result.
	Text string
	// Err says why the command failed or was not run.
	Err error
}

// Take has the model respond to a turn, until it gives no command or is out of
// steps. A command that fails is no error: the model is told, and the later
// commands of that reply are not run. Beside an error, the outcome holds what
// had happened by then.
func (a *Agent) Take(ctx context.Context, turn Turn) (Outcome, error) {
	if size := len(turn.Prompt) + len(turn.Surroundings); size > maxTurnBytes {
		return Outcome{}, fmt.Errorf("the prompt and surroundings are %d bytes; keep them to %d", size, maxTurnBytes)
	}
	ctx, cancel := a.withDeadline(ctx, time.Now())
	defer cancel()
	select {
	case a.busy <- struct{}{}:
		defer func() { <-a.busy }()
	case <-ctx.Done():
		return Outcome{}, context.Cause(ctx)
	}
	out, err := a.converse(ctx, turn)
	if cause := context.Cause(ctx); err != nil && cause != nil && !errors.Is(err, cause) {
		err = fmt.Errorf("%w (%w)", cause, err)
	}
	return out, err
}

func (a *Agent) withDeadline(ctx context.Context, began time.Time) (context.Context, context.CancelFunc) {
	late := fmt.Errorf("the turn took more than its %v, so allow it longer or use a faster model: %w",
		a.opts.Timeout, context.DeadlineExceeded)
	return context.WithDeadlineCause(ctx, began.Add(a.opts.Timeout), late)
}

func (a *Agent) converse(ctx context.Context, turn Turn) (out Outcome, _ error) {
	said := []Message{{Role: "user", Content: turnText(turn)}}
	defer func() {
		if len(said) > 1 { // what was done is remembered, even if the turn then failed
			a.history = append(a.history, said).within(a.opts.MaxHistoryBytes)
		}
	}()
	for step := range a.opts.MaxSteps {
		actions := a.actions(ctx, turn.Game) // afresh, as a command may have changed them
		if len(actions) == 0 {
			return out, errors.New("the model has no actions to choose from; start the game, " +
				"and check the filters on tools")
		}
		text, err := a.complete(ctx, actions, said)
		if err != nil {
			return out, err
		}
		r := parseReply(text, a.opts.MaxCommands)
		if r.commentary == "" && len(r.commands) == 0 {
			if step == 0 {
				return out, errors.New("the model's reply was empty; check that it is a model made for chat")
			}
			return out, nil
		}
		out.Commentary = strings.TrimSpace(out.Commentary + "\n" + r.commentary)
		said = append(said, Message{Role: "assistant", Content: replyText(r, a.opts.Constrain)})
		if len(r.commands) == 0 {
			return out, nil
		}
		results := a.run(ctx, actions, turn.Game, r.commands)
		out.Results = append(out.Results, results...)
		said = append(said, Message{Role: "user", Content: resultsText(results, a.opts.MaxResultBytes)})
	}
	out.OutOfSteps = true
	return out, context.Cause(ctx)
}

// complete gets the next reply, and forgets earlier turns if it must.
func (a *Agent) complete(ctx context.Context, actions []action, said []Message) (string, error) {
	req := Request{MaxTokens: a.opts.MaxTokens}
	if a.opts.Constrain {
		req.Schema = replySchema(actions, a.opts.MaxCommands)
	}
	system := systemText(actions, &a.opts)
	for earlier := a.history; ctx.Err() == nil; earlier = earlier[(len(earlier)+1)/2:] {
		req.Messages = earlier.conversation(system, said)
		text, err := a.model.Complete(ctx, req)
		switch {
		case errors.Is(err, ErrContextFull) && len(earlier) > 0:
			continue
		case err != nil:
			return "", err
		case len(text) > maxReplyBytes:
			return "", fmt.Errorf("the model's reply is over %d bytes, so none of it was run; "+
				"lower its limit of tokens", maxReplyBytes)
		}
		a.history = earlier
		a.opts.Logger.Debug("the model replied", "text", string(redact.JSON([]byte(text))))
		return text, nil
	}
	return "", context.Cause(ctx)
}

var errSkipped = errors.New("not run, because an earlier command of this reply failed")

// run stops at the first failure, since what follows may have counted on success.
func (a *Agent) run(ctx context.Context, actions []action, game string, commands []Result) []Result {
	results, failed := slices.Clone(commands), false
	for i := range results {
		r := &results[i]
		switch {
		case r.Err != nil:
		case failed:
			r.Err = errSkipped
		default:
			r.Text, r.Err = a.call(ctx, actions, bridge.Request{Name: r.Action, Args: r.Parameters, Game: game})
		}
		failed = r.Err != nil
	}
	return results
}
