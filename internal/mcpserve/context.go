package mcpserve

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Within a session, the SDK runs every request in the context of the first. These
// contexts keep what was true of that one from passing for true of a later one.

// tokenKey is the key under which the SDK keeps a token, which it does not export.
var tokenKey = func() any {
	spy := &keySpy{Context: context.Background()}
	auth.TokenInfoFromContext(spy)
	return spy.key
}()

type keySpy struct {
	context.Context
	key any
}

func (s *keySpy) Value(key any) any {
	s.key = key
	return nil
}

// WithToken returns ctx with the token that came with req.
func WithToken(ctx context.Context, req mcp.Request) context.Context {
	extra := req.GetExtra()
	if extra == nil || extra.TokenInfo == auth.TokenInfoFromContext(ctx) {
		return ctx
	}
	return context.WithValue(ctx, tokenKey, extra.TokenInfo)
}

// CurrentToken is [WithToken] as middleware.
func CurrentToken(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		return next(WithToken(ctx, req), method, req)
	}
}

// onlyToken is a context with no value but the token, to which the SDK binds a session.
type onlyToken struct{ context.Context }

func (c onlyToken) Value(key any) any {
	if key != tokenKey {
		return nil
	}
	return c.Context.Value(key)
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
