package bridge_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
)

func TestSDKMiddlewareSeesTheSDKsResultAndMayPanic(t *testing.T) {
	b := newBridge(t, nil)
	addText(b, bridge.Tool{Name: "hi"}, "hello")
	b.Server().AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "prompts/list" {
				panic("oops")
			}
			result, err := next(ctx, method, req)
			if r, ok := result.(*mcp.CallToolResult); ok {
				r.Content[0].(*mcp.TextContent).Text += " again"
			}
			return result, err
		}
	})
	client := bridgetest.Dial(t, serve(t, b, nil).transport())
	check.Equal(t, client.Call("hi", ""), "hello again")
	_, err := client.ListPrompts(t.Context(), nil)
	check.Says(t, err, "crashed", "oops")
}

func TestTheFiltersApplyToToolsAddedThroughTheSDK(t *testing.T) {
	for opts, want := range map[*bridge.Options]string{nil: "[look wipe]", {ReadOnly: true}: "[look]", {Tools: []string{"w*"}}: "[wipe]"} {
		b := newBridge(t, opts)
		var listed, ran []string
		tools := []*mcp.Tool{{Name: "look", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, {Name: "wipe"}}
		for _, tool := range tools {
			mcp.AddTool(b.Server(), tool, func(context.Context, *mcp.CallToolRequest, none) (*mcp.CallToolResult, any, error) {
				return nil, nil, nil
			})
		}
		session := serve(t, b, nil).session("2025-11-25", nil)
		for tool, err := range session.Tools(t.Context(), nil) {
			check.Equal(t, err, nil)
			listed = append(listed, tool.Name)
		}
		for _, tool := range tools {
			if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool.Name}); err == nil {
				ran = append(ran, tool.Name)
			} else {
				check.Says(t, err, "filter")
			}
		}
		check.Equal(t, fmt.Sprint(listed, ran), want+" "+want)
	}
}

// A diallerIn is a game that dials the bridge, once its port is open.
type diallerIn struct {
	bridge.Caller
	open chan none
}

func (diallerIn) Accepts() bool { return true }

func (d diallerIn) Connect(context.Context) error {
	d.open <- none{}
	return nil
}

func TestAMountedHandlerOpensThePortOfAGameThatDialsIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, caller := newBridge(t, nil), diallerIn{open: make(chan none, 2)}
		game := b.Attach("game", caller)
		b.HTTPHandler(nil)
		synctest.Wait()
		check.Equal(t, len(caller.open), 1)
		b.AddEvents(game) // the wiring may go on
		check.Equal(t, b.Err(), nil)
	})
}
