package bridge_test

import (
	"context"
	"encoding/json"
	"image"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
)

func TestWhatAHandlerReturnsReachesTheClientAsMeant(t *testing.T) {
	words := &mcp.TextContent{Text: "no"}
	link := &mcp.ResourceLink{URI: "game://map", Name: "map"}
	for _, c := range []struct {
		value any
		image string
		want  []string
	}{
		{value: &mcp.CallToolResult{IsError: true, Content: []mcp.Content{words}}, want: []string{`"text":"no"`, `"isError":true`}},
		{
			value: &mcp.CallToolResult{Content: []mcp.Content{words, link}, StructuredContent: map[string]int{"hp": 3}, Meta: mcp.Meta{"a": 1}},
			want:  []string{`"text":"no"`, `"uri":"game://map"`, `"structuredContent":{"hp":3}`, `"a":1`},
		},
		{value: &mcp.CallToolResult{RequestState: "again"}, want: []string{"Tool.Confirm", `"isError":true`}},
		{value: image.NewRGBA(image.Rect(0, 0, 64, 64)), want: []string{`"content":[{"type":"image","mimeType":"image/png"`}},
		{value: image.Black, want: []string{"pixels", `"isError":true`}},
		{value: (*image.RGBA)(nil), want: []string{`"text":"null"`}},
		{value: image.Rect(0, 0, 2, 3), want: []string{`\"Max\":{\"X\":2,\"Y\":3}`}},
		{value: struct{ image.Rectangle }{image.Rect(0, 0, 2, 3)}, want: []string{`\"Max\"`}},
		{value: map[string]any{"frame": map[string]string{"png": "AAAA"}}, image: "frame.pgn", want: []string{`no picture at \"frame.pgn\"`}},
	} {
		b := newBridge(t, nil)
		bridge.Add(b, bridge.Tool{Name: "it", Image: c.image}, func(context.Context, none) (any, error) { return c.value, nil })
		got, _ := json.Marshal(raw(t, bridgetest.Connect(t, b), "it", "{}"))
		check.Says(t, string(got), c.want...)
	}
}

func TestASecretIsHiddenInEveryPartOfTheSDKsResult(t *testing.T) {
	const secret = "a-long-and-secret-token-7"
	b := newBridge(t, nil)
	b.HTTPHandler(&bridge.HTTPOptions{Token: secret})
	bridge.Add(b, bridge.Tool{Name: "it"}, func(context.Context, none) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Meta: mcp.Meta{"a": secret}, StructuredContent: map[string]string{"b": secret}, Content: []mcp.Content{
			&mcp.ResourceLink{URI: "game://" + secret, Name: "map"},
			&mcp.TextContent{Text: secret, Annotations: &mcp.Annotations{Audience: []mcp.Role{"user"}}},
		}}, nil
	})
	got, _ := json.Marshal(raw(t, bridgetest.Connect(t, b), "it", "{}"))
	check.Omits(t, string(got), secret)
	check.Says(t, string(got), "game://[redacted]", `"audience":["user"]`)
}
