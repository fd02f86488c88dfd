package bridge

import (
	"context"
	"fmt"
	"maps"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/internal/clients"
)

// A relayed call is one within another, on its way through the middleware of the server
// that the outer one came from.
type relayed struct {
	Request
	outcome atomic.Pointer[outcome] // nil unless the middleware let it through
}

// relay makes a call within outer as if the client had, so that what the server's
// middleware forbids or rewrites in a call, it forbids or rewrites in a step.
func (m *mount) relay(ctx context.Context, outer *mcp.CallToolRequest, req Request) (*Result, error) {
	e, err := m.bridge.find(ctx, req.Name)
	if err != nil {
		return nil, m.bridge.refuse(ctx, req, err)
	}
	req.mount = m
	req.MCP = &mcp.CallToolRequest{Session: outer.Session, Extra: outer.Extra, Params: &mcp.CallToolParamsRaw{
		Name: m.shown(e.Name), Arguments: req.Args, Meta: maps.Clone(outer.Params.Meta),
	}}
	delete(req.MCP.Params.Meta, "progressToken")
	s := scopeOf(ctx)
	s.relayed = &relayed{Request: req}
	answer, err := m.handler()(s.into(ctx), "tools/call", req.MCP)

	var res *Result
	if reply, ok := answer.(*mcp.CallToolResult); err == nil && ok {
		res, err = fromCallToolResult(reply)
	} else if err == nil {
		err = fmt.Errorf("the server's middleware answered with a %T", answer)
	}
	switch ran := s.relayed.outcome.Load(); {
	case err == nil:
		return res, nil
	case ran == nil:
		return nil, m.bridge.refuse(ctx, req, fmt.Errorf("the server refused %s: %w", m.shown(e.Name), err))
	case ran.err == nil:
		return nil, fmt.Errorf("%s ran, but the server withheld its result: %w", m.shown(e.Name), err)
	case shown(ran.err).Text == err.Error():
		return nil, ran.err // which still has its kind
	}
	return nil, err
}

// run makes the call, as the middleware has left it.
func (r *relayed) run(ctx context.Context, e *entry, call *mcp.CallToolRequest) *mcp.CallToolResult {
	req := r.Request
	req.Name, req.Args, req.MCP = e.Name, call.Params.Arguments, call
	res, err := r.mount.bridge.call(ctx, req, nil)
	r.outcome.Store(&outcome{res, err})
	if err != nil {
		return failureToMCP(clients.Client{}, err)
	}
	return res.toMCP(clients.Client{})
}
