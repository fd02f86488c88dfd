package main

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/transport/link"
)

// instrument traces every tool call, and every call to the games that have been attached.
func instrument(b *bridge.Bridge, tracer trace.Tracer) {
	b.OnCall(traceTools(tracer))
	for _, game := range b.Games() {
		game.Use(traceGame(tracer, game.Name()))
	}
}

// traceTools makes a span of each tool call, named as in OpenTelemetry's conventions for MCP.
func traceTools(tracer trace.Tracer) bridge.Hook {
	return func(ctx context.Context, req bridge.Request) (context.Context, func(*bridge.Result, error)) {
		kind := trace.SpanKindInternal
		var links []trace.Link
		// A step of a batch carries the client's traceparent too, but its parent is the batch.
		if req.MCP != nil && bridge.MCPRequest(ctx) == nil {
			kind = trace.SpanKindServer
			ctx, links = joinClient(ctx, req.MCP)
		}
		ctx, span := tracer.Start(ctx, "tools/call "+req.Name,
			trace.WithSpanKind(kind),
			trace.WithLinks(links...),
			trace.WithAttributes(
				attribute.String("mcp.method.name", "tools/call"),
				attribute.String("gen_ai.operation.name", "execute_tool"),
				attribute.String("gen_ai.tool.name", req.Name),
			))
		if req.Client != "" {
			span.SetAttributes(attribute.String("mcp.session.id", req.Client))
		}
		return ctx, func(_ *bridge.Result, err error) {
			if err != nil {
				fail(span, "tool_error")
			}
			span.End()
		}
	}
}

// joinClient returns a context whose span is the one that _meta names, or else the HTTP header.
// If they name different spans, it also returns a link to the header's.
func joinClient(ctx context.Context, req *mcp.CallToolRequest) (context.Context, []trace.Link) {
	var w3c propagation.TraceContext
	if req.Extra != nil {
		ctx = w3c.Extract(ctx, propagation.HeaderCarrier(req.Extra.Header))
	}
	outer := trace.SpanContextFromContext(ctx)

	meta := propagation.MapCarrier{}
	for _, key := range w3c.Fields() {
		meta[key], _ = req.Params.Meta[key].(string)
	}
	ctx = w3c.Extract(ctx, meta)
	if !outer.IsValid() || outer.Equal(trace.SpanContextFromContext(ctx)) {
		return ctx, nil
	}
	return ctx, []trace.Link{{SpanContext: outer}}
}

// traceGame makes a span of each call to a game.
func traceGame(tracer trace.Tracer, game string) func(bridge.Caller) bridge.Caller {
	return func(next bridge.Caller) bridge.Caller {
		return bridge.CallerFunc(func(ctx context.Context, req link.Request) (json.RawMessage, error) {
			ctx, span := tracer.Start(ctx, req.Method,
				trace.WithSpanKind(trace.SpanKindClient),
				trace.WithAttributes(attribute.String("rpc.method", req.Method), attribute.String("game.name", game)))
			defer span.End()

			reply, err := next.Call(ctx, req)
			switch {
			case errors.Is(err, link.ErrNotSent):
				fail(span, "not_sent")
			case errors.Is(err, link.ErrOutcomeUnknown):
				fail(span, "outcome_unknown")
			case err != nil:
				fail(span, "game_error")
			}
			return reply, err
		})
	}
}

// fail records the type of an error and not its text, which may quote the arguments.
func fail(span trace.Span, errorType string) {
	span.SetAttributes(attribute.String("error.type", errorType))
	span.SetStatus(codes.Error, "")
}
