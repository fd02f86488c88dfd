package bridge

import (
	"bytes"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// describe returns the tool as tools/list shows it.
func (e *entry) describe() *mcp.Tool {
	tool := &mcp.Tool{
		Name: e.Name, Title: e.Title, Description: e.Description, InputSchema: e.Input, Meta: e.Meta,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: e.ReadOnly, IdempotentHint: e.Idempotent},
	}
	if !e.ReadOnly { // or it means nothing
		tool.Annotations.DestructiveHint = &e.Destructive
	}
	if e.ClosedWorld {
		tool.Annotations.OpenWorldHint = new(bool)
	}
	if e.output != nil {
		tool.OutputSchema = e.output
	}
	return tool
}

// looksLike reports whether a client could not tell e from other.
func (e *entry) looksLike(other *entry) bool {
	a, _ := json.Marshal(e.describe()) // complete has checked what could fail
	b, _ := json.Marshal(other.describe())
	return bytes.Equal(a, b) && e.Structured == other.Structured
}
