package bridge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/internal/clients"
)

// instructionsWait is how long a client's greeting waits for a game that is
// being dialled, since no client asks for the instructions again.
const instructionsWait = 500 * time.Millisecond

// A mount keeps the bridge's tools on an MCP server.
type mount struct {
	bridge *Bridge
	server *mcp.Server
}

func (b *Bridge) mount(server *mcp.Server) *mount {
	m := &mount{bridge: b, server: server}
	server.AddReceivingMiddleware(m.middleware)
	return m
}

func (m *mount) publish(e *entry) {
	m.server.AddTool(e.describe(), func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		req := fromMCP(ctx, call)
		res, err := m.bridge.call(ctx, req, m.bridge.front.Place(call))
		return e.toMCP(clients.Named(req.ClientName), res, err), nil
	})
}

func (m *mount) withdraw(name string) { m.server.RemoveTools(name) }

// middleware starts the bridge, holds back answers that a game's tools may be about
// to change, and applies the filters to the tools that the program added itself.
func (m *mount) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	b := m.bridge
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		_ = b.start() // serving has refused a bridge with mistakes
		switch req := req.(type) {
		case *mcp.CallToolRequest:
			if err := m.checkCall(ctx, next, req); err != nil {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
			}
		case *mcp.ListToolsRequest:
			b.awaitAnnouncements(ctx)
		}
		res, err := next(ctx, method, req)
		if err != nil {
			return nil, err
		}
		switch res := res.(type) {
		case *mcp.InitializeResult:
			res.Instructions = b.awaitInstructions(ctx)
		case *mcp.DiscoverResult:
			res.Instructions = b.awaitInstructions(ctx)
		case *mcp.ListToolsResult:
			res.Tools = slices.DeleteFunc(res.Tools, m.hides)
		}
		return res, nil
	}
}

// checkCall says why a tool may not be called. One that the bridge does not know
// may have been added to the SDK's server.
func (m *mount) checkCall(ctx context.Context, sdk mcp.MethodHandler, call *mcp.CallToolRequest) error {
	if call.Params == nil {
		return nil
	}
	b := m.bridge
	e, unknown := b.find(ctx, call.Params.Name)
	switch {
	case unknown == nil && b.lists(e):
		return nil
	case unknown == nil:
		return fmt.Errorf("%s is not listed, to save room; %s", e.Name, b.opts.howToCall(e.Tool))
	}
	listed, err := sdk(ctx, "tools/list", &mcp.ListToolsRequest{
		Session: call.Session, Params: new(mcp.ListToolsParams),
	})
	if err != nil {
		return err
	}
	tools := listed.(*mcp.ListToolsResult).Tools
	switch i := slices.IndexFunc(tools, func(t *mcp.Tool) bool { return t.Name == call.Params.Name }); {
	case i < 0:
		return unknown
	case m.hides(tools[i]):
		return filteredOut(call.Params.Name)
	}
	if place := b.front.Place(call); place != nil {
		place.Leave(0) // it goes to no game of ours, so later calls need not wait
	}
	return nil
}

// hides reports whether the filters turn off a tool on the SDK's server.
func (m *mount) hides(t *mcp.Tool) bool {
	readOnly := t.Annotations != nil && t.Annotations.ReadOnlyHint
	return !m.bridge.offers(&entry{Tool: Tool{Name: t.Name, ReadOnly: readOnly}})
}

// SetInstructions sets what the game says of itself, which follows
// [Options.Instructions]. Clients that connect later are given it, and
// list_game_tools shows it to the others. It may be called concurrently.
func (b *Bridge) SetInstructions(text string) { b.gameInstructions.Store(text) }

// instructions returns all that a client would be told on connecting now.
func (b *Bridge) instructions() string {
	text, _ := b.gameInstructions.Load().(string)
	if text == "" {
		return b.opts.Instructions
	}
	return strings.TrimSpace(b.opts.Instructions + "\n\n" + text)
}

func (b *Bridge) awaitInstructions(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, instructionsWait)
	defer cancel()
	b.awaitAnnouncements(ctx)
	return b.instructions()
}

// ListTools returns what a client gets for tools/list, with the tools that were
// added through [Bridge.Server].
func (b *Bridge) ListTools(ctx context.Context) (*mcp.ListToolsResult, error) {
	near, _ := mcp.NewInMemoryTransports()
	session, err := b.front.SDK.Connect(ctx, near, nil) // the SDK answers only within one
	if err != nil {
		return nil, err
	}
	defer session.Close()
	res, err := b.own.handler()(ctx, "tools/list", &mcp.ListToolsRequest{
		Session: session, Params: new(mcp.ListToolsParams),
	})
	list, _ := res.(*mcp.ListToolsResult)
	return list, err
}

// handler returns the server's handler, inside all the middleware that it has now.
func (m *mount) handler() (handler mcp.MethodHandler) {
	m.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		handler = next
		return next
	})
	return handler
}
