package mcpserve

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// plainResult marshals to the same JSON as an mcp.CallToolResult, but has no
// MarshalJSON methods. encoding/json scans again whatever each of those returns,
// which for a large text costs more than all the rest of the call.
type plainResult struct {
	mcp.ResultBase
	Content           []any  `json:"content"`
	StructuredContent any    `json:"structuredContent,omitempty"`
	IsError           bool   `json:"isError,omitempty"`
	ResultType        string `json:"resultType,omitempty"`
}

type plainText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// plain returns a tool's result as a plainResult, unless it asks for input.
func plain(call *mcp.CallToolRequest, result mcp.Result) mcp.Result {
	r, ok := result.(*mcp.CallToolResult)
	if !ok || r == nil || r.InputRequests != nil || r.RequestState != "" {
		return result
	}
	out := &plainResult{
		Content: make([]any, len(r.Content)), StructuredContent: r.StructuredContent, IsError: r.IsError,
	}
	out.Meta = r.Meta
	for i, content := range r.Content {
		out.Content[i] = content
		if text, ok := content.(*mcp.TextContent); ok && text.Meta == nil && text.Annotations == nil {
			out.Content[i] = plainText{"text", text.Text}
		}
	}
	// The SDK fills this in only for its own types.
	if call.ProtocolVersion() >= Sessionless {
		out.ResultType = "complete"
	}
	return out
}
