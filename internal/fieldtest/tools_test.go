package fieldtest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
)

func TestEverySchemaIsPublishedInTheSubsetThatAllClientsTake(t *testing.T) {
	type node struct {
		Value    any
		Tags     []string
		Weight   *int
		Children []node
	}
	game := newGame(t)
	game.Reply("tools", `[
		{"name":"bare_array","inputSchema":{"properties":{"list":{"type":"array"},"free":true}}},
		{"name":"union","inputSchema":{"oneOf":[{"properties":{"a":{"type":["string","null"]}}},{"properties":{"b":{"$ref":"#/$defs/b"}}}],"$defs":{"b":{"type":"object"}}}},
		{"name":"no_object","inputSchema":{"type":"array"}}]`)
	b, g := forwarding(game.Link(nil))
	bridge.Forward[node](b, g, bridge.Tool{Name: "tree"})
	bridge.Forward[struct{}](b, g, bridge.Tool{Name: "no_arguments"})
	bridge.Announce(b, g, bridge.Catalog{Method: "tools"})
	client := bridgetest.Connect(t, b)
	check.Eventually(t, "the game's tools are listed", func() bool { return slices.Contains(client.ToolNames(), "union") })

	check.Says(t, strings.Join(client.ToolNames(), " "), "bare_array", "tree", "no_arguments")
	for tool, err := range client.Tools(t.Context(), nil) {
		noError(t, err)
		check.Equal(t, tool.InputSchema.(map[string]any)["type"], "object")
		checkPlain(t, tool.Name, tool.InputSchema)
	}
}

func checkPlain(t *testing.T, path string, schema any) {
	node, ok := schema.(map[string]any)
	if !ok {
		t.Errorf("%s is %v, not a schema object", path, schema)
	}
	for _, keyword := range []string{"$ref", "$defs", "oneOf", "anyOf", "allOf"} {
		if node[keyword] != nil {
			t.Errorf("%s has %s", path, keyword)
		}
	}
	switch node["type"] {
	case "array":
		checkPlain(t, path+"[]", node["items"])
	case "object":
		properties, ok := node["properties"].(map[string]any)
		if !ok {
			t.Errorf("%s has no properties", path)
		}
		for name, property := range properties {
			checkPlain(t, path+"."+name, property)
		}
	case nil, "string", "integer", "number", "boolean":
	default:
		t.Errorf("%s has the type %v", path, node["type"])
	}
}

func TestToolsThatAppearLateAreFilteredRenamedAndReachEveryClient(t *testing.T) {
	tools := []bridge.GameTool{{Name: "player.bag/list"}}
	for i := range 200 {
		tools = append(tools, bridge.GameTool{Name: fmt.Sprint("debug_", i)})
	}
	game := newGame(t)
	game.Reply("tools", "[]")
	game.Reply("player.bag/list", `["rope"]`)
	b := bridge.New("test", &bridge.Options{Tools: []string{"player_*", "*_game_tool*"}})
	bridge.Announce(b, b.Attach("game", game.Link(nil)), bridge.Catalog{Method: "tools", Changed: "tools_changed"})
	changed := make(chan struct{}, 8)
	attentive := listen(t, b, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
	})
	heedless := bridgetest.Connect(t, b)
	check.Equal(t, fmt.Sprint(heedless.ToolNames()), "[call_game_tool list_game_tools]")

	game.Wait(1)
	game.Handle("tools", func(*bridgetest.Request) (any, error) { return tools, nil })
	game.Emit("tools_changed", "{}")
	for count := 0; count != 3; {
		await(t, changed)
		list, err := attentive.ListTools(t.Context(), nil)
		noError(t, err)
		count = len(list.Tools)
	}
	check.Says(t, heedless.Call("list_game_tools", ""), `"player_bag_list"`)
	check.Equal(t, heedless.Call("call_game_tool", `{"name":"player_bag_list"}`), `["rope"]`)
}
