package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport/link"
)

const (
	inMeta   = "00-11111111111111111111111111111111-aaaaaaaaaaaaaaaa-01"
	inHeader = "00-22222222222222222222222222222222-bbbbbbbbbbbbbbbb-01"
)

func newGame(t *testing.T) *bridgetest.Game {
	game := bridgetest.NewGame(t, framing.LittleEndian32, link.JSONRPC())
	game.Reply("position", `{"x":1,"z":2}`)
	game.Refuse("teleport", "7", "blocked")
	return game
}

// traced returns a bridge to game, and the record of its spans.
func traced(t *testing.T, game *bridgetest.Game) (*bridge.Bridge, *tracetest.SpanRecorder) {
	b := bridge.New(name, nil)
	t.Cleanup(func() { b.Close() })
	addGame(b, game.Env())
	b.AddBuiltIns()
	bridge.Add(b, bridge.Tool{Name: "crash", Description: "Panic."}, func(context.Context, struct{}) (string, error) {
		panic("on purpose")
	})
	spans := tracetest.NewSpanRecorder()
	instrument(b, sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)).Tracer(name))
	return b, spans
}

// tree shows the spans that have ended beneath a traceparent, with children in brackets.
func tree(spans *tracetest.SpanRecorder, parent string) string {
	var children []string
	for _, span := range spans.Ended() {
		if traceparent(span.Parent()) != parent {
			continue
		}
		text := fmt.Sprintf("%v %s", span.SpanKind(), span.Name())
		if span.Status().Code == codes.Error {
			attributes := attribute.NewSet(span.Attributes()...)
			errorType, _ := attributes.Value("error.type")
			text += " !" + errorType.AsString()
		}
		for _, linked := range span.Links() {
			text += " -> " + traceparent(linked.SpanContext)
		}
		if below := tree(spans, traceparent(span.SpanContext())); below != "" {
			text += " [" + below + "]"
		}
		children = append(children, text)
	}
	return strings.Join(children, ", ")
}

func traceparent(span trace.SpanContext) string {
	if !span.IsValid() {
		return ""
	}
	return fmt.Sprintf("00-%v-%v-%v", span.TraceID(), span.SpanID(), span.TraceFlags())
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to contain %q", got, want)
	}
}

func TestEveryCallIsASpan(t *testing.T) {
	for _, test := range []struct {
		name, tool, args string
		stage            func(*bridgetest.Game)
		want             string
	}{
		{name: "success", tool: "position", want: "server tools/call position [client position]"},
		{name: "bad arguments", tool: "teleport", args: `{"x":"far"}`, want: "server tools/call teleport !tool_error"},
		{name: "unknown tool", tool: "fly", want: "server tools/call fly !tool_error"},
		{name: "panic", tool: "crash", want: "server tools/call crash !tool_error"},
		{
			name: "refusal", tool: "teleport", args: `{"x":1,"z":2}`,
			want: "server tools/call teleport !tool_error [client teleport !game_error]",
		},
		{
			name: "resend", tool: "position",
			stage: func(game *bridgetest.Game) { game.Inject("position", bridgetest.DropAfter) },
			want:  "server tools/call position [client position !outcome_unknown, client position]",
		},
		{
			name: "no game", tool: "position",
			stage: (*bridgetest.Game).Stop,
			want:  "server tools/call position !tool_error [client position !not_sent]",
		},
		{
			name: "batch", tool: "batch", args: `{"calls":[{"tool":"position"},{"tool":"crash"}]}`,
			want: "server tools/call batch !tool_error " +
				"[internal tools/call position [client position], internal tools/call crash !tool_error]",
		},
		{
			name: "batch with bad arguments", tool: "batch", args: `{"calls":[{"tool":"teleport"}]}`,
			want: "server tools/call batch !tool_error [internal tools/call teleport !tool_error]",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			game := newGame(t)
			if test.stage != nil {
				test.stage(game)
			}
			b, spans := traced(t, game)
			result, err := bridgetest.Connect(t, b).CallTool(t.Context(), &mcp.CallToolParams{
				Meta:      mcp.Meta{"traceparent": inMeta},
				Name:      test.tool,
				Arguments: json.RawMessage(cmp.Or(test.args, "{}")),
			})
			if got := tree(spans, inMeta); got != test.want {
				reply, _ := json.Marshal(result)
				t.Errorf("got  %s\nwant %s\nThe client got %s, %v", got, test.want, reply, err)
			}
		})
	}
}

func TestTheParentIsInMetaOrElseInTheHeader(t *testing.T) {
	const alone = "server tools/call position [client position]"
	const linked = "server tools/call position -> " + inHeader + " [client position]"
	for _, test := range []struct {
		name                 string
		meta                 any
		header, parent, want string
	}{
		{"neither", nil, "", "", alone},
		{"meta", inMeta, "", inMeta, alone},
		{"header", nil, inHeader, inHeader, alone},
		{"both", inMeta, inHeader, inMeta, linked},
		{"both alike", inMeta, inMeta, inMeta, alone},
		{"malformed meta", "00-nonsense", inHeader, inHeader, alone},
		{"meta that is no string", 7, inHeader, inHeader, alone},
	} {
		t.Run(test.name, func(t *testing.T) {
			b, spans := traced(t, newGame(t))
			handler := b.HTTPHandler(nil)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				r.Header.Set("traceparent", test.header)
				handler.ServeHTTP(w, r)
			}))
			t.Cleanup(server.Close)
			client := bridgetest.Dial(t, &mcp.StreamableClientTransport{Endpoint: server.URL})
			params := &mcp.CallToolParams{Name: "position"}
			if test.meta != nil {
				params.Meta = mcp.Meta{"traceparent": test.meta}
			}
			if _, err := client.CallTool(t.Context(), params); err != nil {
				t.Fatal(err)
			}
			if got := tree(spans, test.parent); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestATracedGameKeepsItsEventsStatusAndClosing(t *testing.T) {
	game := newGame(t)
	b, _ := traced(t, game)
	client := bridgetest.Connect(t, b)
	client.Call("position", "")
	contains(t, client.Call("game_status", ""), `"connected"`)
	game.Emit("dawn", `{}`)
	contains(t, client.Call("game_events", `{"wait":30}`), "dawn")

	if err := b.Close(); err != nil {
		t.Fatal(err)
	}
	select {
	case <-game.Wait(1).Context().Done():
	case <-time.After(30 * time.Second):
		t.Error("the connection to the game is still open")
	}
}

func TestTheProgramWritesSpansToStandardError(t *testing.T) {
	var stderr strings.Builder
	program := exec.Command(bridgetest.Build(t, "."), "--game-addr", newGame(t).Addr())
	program.Stderr = &stderr
	client := bridgetest.Dial(t, &mcp.CommandTransport{Command: program})
	client.Call("position", "")
	if err := client.Close(); err != nil {
		t.Fatal(err)
	}
	contains(t, stderr.String(), `{"Name":"tools/call position"`)
	contains(t, stderr.String(), `{"Name":"position"`)
}
