package mcpserve

import (
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestAPlainResultMarshalsAsTheSDKsDoes(t *testing.T) {
	for _, original := range []*mcp.CallToolResult{
		{Content: []mcp.Content{}},
		{Content: []mcp.Content{&mcp.TextContent{}}, IsError: true},
		{Content: []mcp.Content{&mcp.TextContent{Text: "a\n\"世\""}, &mcp.ImageContent{Data: []byte{1}, MIMEType: "image/png"}}},
		{Content: []mcp.Content{&mcp.TextContent{Text: "a", Annotations: &mcp.Annotations{Priority: 1}}}, Meta: mcp.Meta{"k": 1}},
		{Content: []mcp.Content{}, StructuredContent: json.RawMessage(`{"n":9007199254740993}`)},
	} {
		got, _ := json.Marshal(plain(&mcp.CallToolRequest{Params: &mcp.CallToolParamsRaw{}}, original).(*plainResult))
		if want, _ := json.Marshal(original); string(got) != string(want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
