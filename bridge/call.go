package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/gamebridge/gamebridge/internal/ticket"
	"github.com/gamebridge/gamebridge/transport/link"
)

// handlerGrace is how long a handler has, once its call has ended, to say what
// happened. It knows more than we could say for it.
const handlerGrace = 2 * time.Second

// A Request is one call of a tool.
type Request struct {
	// Name is the tool's name.
	Name string
	// Args is a JSON object. Middleware and handlers get it checked, converted
	// and with its defaults, and without the "game" argument.
	Args json.RawMessage
	// Game names one of several games, for a call with no "game" argument.
	// Middleware and handlers find that argument here, and middleware may change it.
	Game string
	// Client tells callers apart. It is the MCP session's id, or empty where
	// the protocol has no sessions.
	Client string
	// ClientName is the name that an MCP client gives itself. Results are made to
	// fit the clients that are known.
	ClientName string
	// SkipGates lets the call pass every [Bridge.Gate].
	SkipGates bool
	// Progress, if set, receives the call's reports on the caller's goroutine.
	// A handler makes them with [Report].
	Progress func(link.Progress)
	// Tool is filled in by the bridge, for middleware to read.
	Tool *Tool
}

// A Handler runs a call. It should return soon after ctx ends.
type Handler func(ctx context.Context, req *Request) (*Result, error)

// A Middleware wraps the handler of every tool, and so sees each call whose
// arguments are valid. It is applied to each call, so its state belongs outside it.
type Middleware func(next Handler) Handler

// Use adds middleware, for tools added before or after. The first is outermost.
func (b *Bridge) Use(middleware ...Middleware) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.middleware = append(b.middleware, middleware...)
}

// Call runs a tool as if a client had called it. The error's text is what a
// model would read.
//
// A call made with the context of one of this bridge's handlers belongs to the
// same client and game. While that handler runs, the call can borrow its slot
// and gets its result uncut.
func (b *Bridge) Call(ctx context.Context, req Request) (*Result, error) {
	b.start()
	c := b.newCall(ctx, req)
	defer c.ended.Store(true)

	if c.parent == nil {
		c.meet()
	}
	result, err := c.dispatch(ctx)
	err = c.judge(err)
	c.log(ctx, result, err)
	if c.parent != nil {
		return result, err
	}
	if err != nil && c.outer == nil {
		err = advise(err)
	}
	result, err = c.present(ctx, result, err)
	return c.withNotices(ctx, result, err)
}

// dispatch takes a call from its name to its handler's outcome.
func (c *call) dispatch(ctx context.Context) (result *Result, err error) {
	b := c.bridge
	if c.entry, err = b.find(ctx, c.Name); err != nil {
		return nil, err
	}
	checking := time.Now()
	if err := contain(b.opts.Logger, "checking the arguments", c.prepare); err != nil {
		return nil, err
	}
	if err := b.admission.enter(c); err != nil {
		return nil, notSent(err)
	}
	defer b.admission.leave(c)

	ctx, cancel := context.WithDeadline(ctx, checking.Add(c.timeout()))
	defer cancel()
	stop := b.ctx
	if c.Tool.Waits {
		stop = b.serving
	}
	defer context.AfterFunc(stop, cancel)()

	if result, err = c.run(ctx); err != nil {
		return nil, err
	}
	return withImages(result, c.entry.Image), nil
}

type outcome struct {
	result *Result
	err    error
}

// run gives the handler a goroutine of its own, so that the call ends on time
// even if the handler does not, and a slow reader of progress holds no slot. A call
// that goes straight to a link needs none, since a link ends its calls on time.
func (c *call) run(ctx context.Context) (*Result, error) {
	handler, wrapped := c.handler()
	done := make(chan outcome, 1)
	if !wrapped && c.Progress == nil && c.entry.forwardsTo.named(c.Game).isBareLink() {
		c.inTurn(ctx, handler, done)
	} else {
		go c.inTurn(ctx, handler, done)
	}

	ended := ctx.Done()
	var overdue <-chan time.Time
	for {
		select {
		case p := <-c.progress.latest:
			c.Progress(p)
		case out := <-done:
			if p, ok := c.progress.take(); ok {
				c.Progress(p)
			}
			return out.result, out.err
		case <-ended:
			ended, overdue = nil, time.After(handlerGrace)
		case <-overdue:
			return nil, outcomeUnknown(fmt.Errorf("the tool is still running (%w)", ctx.Err()))
		}
	}
}

// inTurn runs handler when its turn has come. It sends the outcome before it gives up
// its slot, which may have to wait for a call that has borrowed it.
func (c *call) inTurn(ctx context.Context, handler Handler, done chan<- outcome) {
	release, err := c.awaitTurn(ctx)
	defer release()
	if err != nil {
		done <- outcome{err: err}
		return
	}
	req := c.Request // middleware may change its copy
	out := recovering(c.into(ctx), handler, &req)
	if c.outer == nil && out.result != nil { // before the next call can have the slot
		ticket.From(ctx).Hold(len(out.result.Text) + imageBytes(out.result.Images))
	}
	done <- out
}

// handler returns the tool's handler, and whether it is inside any middleware.
func (c *call) handler() (_ Handler, wrapped bool) {
	c.bridge.mu.Lock()
	middleware := c.bridge.middleware
	c.bridge.mu.Unlock()
	if len(middleware) == 0 {
		return c.entry.handler, false
	}
	return func(ctx context.Context, req *Request) (*Result, error) {
		handler := Handler(c.afterMiddleware)
		for _, wrap := range slices.Backward(middleware) {
			handler = wrap(handler)
		}
		return handler(ctx, req)
	}, true
}

func (c *call) afterMiddleware(ctx context.Context, req *Request) (*Result, error) {
	if s := scopeOf(ctx); s.game != req.Game || s.call == nil { // middleware has changed one
		s.call, s.game = cmp.Or(s.call, c), req.Game
		ctx = s.into(ctx)
	}
	return c.entry.handler(ctx, req)
}

// isBareLink reports whether nothing but a link lies between g and its game.
func (g *Game) isBareLink() bool {
	if g == nil || g.bridge.recorder != nil {
		return false
	}
	_, ok := g.caller.(*link.Link)
	return ok
}
