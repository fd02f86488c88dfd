package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/internal/clients"
	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/internal/mcpserve"
	"github.com/gamebridge/gamebridge/transport/link"
)

// describe returns the tool as tools/list shows it.
func (e *entry) describe() *mcp.Tool {
	tool := &mcp.Tool{
		Name: e.Name, Title: e.Title, Description: e.Description, InputSchema: e.Input, Meta: e.Meta,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: e.ReadOnly, IdempotentHint: e.Idempotent, DestructiveHint: &e.Destructive},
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

func fromMCP(ctx context.Context, call *mcp.CallToolRequest) Request {
	req := Request{Name: call.Params.Name, Args: call.Params.Arguments, Client: call.Session.ID()}
	if req.Client != "" && call.ProtocolVersion() >= mcpserve.Sessionless {
		req.Client = ""
	}
	if info := call.ClientInfo(); info != nil {
		req.ClientName = jsonx.Head(info.Name, 100)
	}
	if token := call.Params.GetProgressToken(); token != nil {
		req.Progress = func(p link.Progress) {
			// A client that has gone needs no progress.
			_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: p.Done, Total: p.Total, Message: p.Message,
			})
		}
	}
	return req
}

func (e *entry) toMCP(client clients.Client, result *Result, err error) *mcp.CallToolResult {
	out := &mcp.CallToolResult{IsError: err != nil}
	if err != nil {
		result = shown(err)
	} else if e.Structured {
		out.StructuredContent = structured(result, e.output != nil)
	}
	if result.Text != "" || len(result.Images) == 0 {
		out.Content = append(out.Content, &mcp.TextContent{Text: client.Readable(result.Text)})
	}
	for _, image := range result.Images {
		out.Content = append(out.Content, &mcp.ImageContent{Data: image.Data, MIMEType: image.MIMEType})
	}
	for _, notice := range result.Notices {
		out.Content = append(out.Content, &mcp.TextContent{Text: notice, Meta: mcp.Meta{clients.NoticeKey: true}})
	}
	return out
}

// structured returns the structured content of a result, or nil. Some clients show
// the model nothing else, so it also holds the notices, and text that was cut.
func structured(r *Result, required bool) any {
	object, notices := "{}", r.Notices
	switch {
	case jsonx.IsContainer(r.Text) && r.Text[0] == '{':
		object = r.Text
	case !required:
		return nil
	case r.Text != "null":
		notices = append([]string{r.Text}, notices...)
	}
	if len(notices) == 0 {
		return json.RawMessage(object)
	}
	open := jsonx.Without(jsonx.Parse([]byte(object)), "_notice")
	return json.RawMessage(append(jsonx.AppendMember(open[:len(open)-1], `"_notice"`, jsonx.Quote(strings.Join(notices, "\n\n"))), '}'))
}
