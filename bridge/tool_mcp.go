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

func fromMCP(ctx context.Context, call *mcp.CallToolRequest) Request {
	req := Request{Name: call.Params.Name, Args: call.Params.Arguments, Client: call.Session.ID()}
	if req.Client != "" && call.ProtocolVersion() >= mcpserve.Sessionless {
		req.Client = ""
	}
	req.anonymous = req.Client == "" && call.Extra != nil && call.Extra.Header != nil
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
	out := new(mcp.CallToolResult)
	if err == nil && e.Structured {
		out.StructuredContent, err = e.structured(result)
	}
	if err != nil {
		result, out.IsError = shown(err), true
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

// structured returns the structured content of a result, or nil if the tool has not
// promised any. Some clients show the model nothing else, so it also holds the notices.
func (e *entry) structured(r *Result) (any, error) {
	object := r.Text
	switch {
	case strings.HasPrefix(object, "{") && jsonx.IsContainer(object):
	case e.output == nil:
		return nil, nil
	case object == "null":
		object = "{}"
	default: // any object in its place would decode as a whole result
		failed := &ResultError{Result: *r}
		failed.Text = "The tool ran, but its result was cut or is no object, so it comes only as text.\n" + r.Text
		return nil, failed
	}
	if len(r.Notices) == 0 {
		return json.RawMessage(object), nil
	}
	open := jsonx.Without(jsonx.Parse([]byte(object)), "_notice")
	open = jsonx.AppendMember(open[:len(open)-1], `"_notice"`, jsonx.Quote(strings.Join(r.Notices, "\n\n")))
	return json.RawMessage(append(open, '}')), nil
}
