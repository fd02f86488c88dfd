package mcpserve

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Within a session, the SDK runs every request in the context of the first. These
// contexts keep what was true of that one from passing for true of a later one.

// WithToken returns ctx with the token that came with req.
func WithToken(ctx context.Context, req mcp.Request) context.Context {
	extra := req.GetExtra()
	if extra == nil || extra.TokenInfo == auth.TokenInfoFromContext(ctx) {
		return ctx
	}
	return withToken{ctx, extra.TokenInfo}
}

// withToken knows the token by its type, since the SDK does not export its key.
type withToken struct {
	context.Context
	token *auth.TokenInfo
}

func (c withToken) Value(key any) any {
	value := c.Context.Value(key)
	if _, ok := value.(*auth.TokenInfo); ok {
		return c.token
	}
	return value
}

// onlyToken is a context with no value but the token, to which the SDK binds a session.
type onlyToken struct{ context.Context }

func (c onlyToken) Value(key any) any {
	if token, ok := c.Context.Value(key).(*auth.TokenInfo); ok {
		return token
	}
	return nil
}

// withValues also has the values of the HTTP request that carried a message.
type withValues struct {
	context.Context
	request context.Context
}

func (c withValues) Value(key any) any {
	if value := c.Context.Value(key); value != nil {
		return value
	}
	return c.request.Value(key)
}

// WhileHeard returns a context that also ends once the client of req can no longer answer.
func (s *Server) WhileHeard(ctx context.Context, req mcp.Request) (_ context.Context, stop func()) {
	ctx, stopLife := endingWith(ctx, s.life)
	st := s.streamOf(req)
	if st == nil {
		return ctx, stopLife
	}
	ctx, stopInput := endingWith(ctx, st.input)
	return ctx, func() {
		stopInput()
		stopLife()
	}
}

// endingWith returns a context that also ends when other does.
func endingWith(ctx, other context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(other, cancel)
	return ctx, func() {
		detach()
		cancel()
	}
}
