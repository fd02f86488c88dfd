package bridge_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/schema"
	"github.com/gamebridge/gamebridge/transport/link"
)

type spawn struct {
	ID    int64  `json:"id"`
	Count int    `json:"count,omitempty"`
	Loud  bool   `json:"loud,omitempty"`
	Kind  string `json:"kind" jsonschema:"default=rat"`
}

func TestForwardKeepsArgumentsAndReplyAsTheyWere(t *testing.T) {
	b, game, fake := attached(t, nil)
	const reply = `{"z":9007199254740993,"a":1.0,"text":"<世界>"}`
	fake.Reply("world.spawn", reply)
	bridge.Forward[spawn](b, game, bridge.Tool{Name: "spawn", Method: "world.spawn"})

	check.Equal(t, bridgetest.Connect(t, b).Call("spawn", `{"id":"9007199254740993","count":0,"loud":"false"}`), reply)
	check.Equal(t, fake.Wait(1).Params, `{"id":9007199254740993,"count":0,"loud":false,"kind":"rat"}`)
}

func TestBadArgumentsAreAllNamedAndNothingIsSent(t *testing.T) {
	b, game, fake := attached(t, nil)
	bridge.Forward[spawn](b, game, bridge.Tool{Name: "spawn"})

	check.Says(t, bridgetest.Connect(t, b).CallError("spawn", `{"cuont":1,"loud":3}`), "not run", "id", "loud", "cuont", "count")
	check.Equal(t, fake.Connections(), 0)
}

func TestARefusalShowsTheGamesCodeMessageAndData(t *testing.T) {
	b, game, fake := attached(t, nil)
	fake.Handle("open", func(*bridgetest.Request) (any, error) {
		return nil, &link.GameError{Code: "-7", Message: "locked", Data: json.RawMessage(`{"key":"brass"}`)}
	})
	bridge.Forward[none](b, game, bridge.Tool{Name: "open"})

	check.Says(t, bridgetest.Connect(t, b).CallError("open", ""), "the game refused", "-7", "locked", `{"key":"brass"}`)
}

func TestForwardResendsOnceAndOnlyWhatIsDeclaredSafe(t *testing.T) {
	drop := bridgetest.DropAfter
	for name, c := range map[string]struct {
		tool   bridge.Tool
		faults []bridgetest.Fault
		args   string
		sends  int
		ok     bool
	}{
		"a write":                     {bridge.Tool{}, []bridgetest.Fault{drop}, "", 1, false},
		"a read":                      {bridge.Tool{ReadOnly: true}, []bridgetest.Fault{drop}, "", 2, true},
		"an idempotent write":         {bridge.Tool{Idempotent: true}, []bridgetest.Fault{drop}, "", 1, false},
		"a read dropped twice":        {bridge.Tool{ReadOnly: true}, []bridgetest.Fault{drop, drop}, "", 2, false},
		"a read that got garbage":     {bridge.Tool{ReadOnly: true}, []bridgetest.Fault{bridgetest.Garbage}, "", 1, false},
		"a read that ran out of time": {bridge.Tool{ReadOnly: true, TimeoutArgument: "timeout"}, []bridgetest.Fault{bridgetest.Stall}, `{"timeout":1}`, 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, game, fake := attached(t, nil)
			fake.Reply("act", `1`)
			fake.Inject("act", c.faults...)
			c.tool.Name = "act"
			bridge.Forward[timed](b, game, c.tool)
			if err := game.Connect(t.Context()); err != nil {
				t.Fatal(err)
			}

			_, err := try(t, b, "act", c.args)
			if check.Equal(t, err == nil, c.ok); err != nil {
				isOnly(t, err, link.ErrOutcomeUnknown)
			}
			fake.Wait(c.sends)
			check.Equal(t, len(fake.Received()), c.sends)
		})
	}
}

func TestACallIsNotSentOnlyIfNoneOfItsGameCallsWas(t *testing.T) {
	fake, b := newGame(t), newBridge(t, nil)
	fake.Reply("pay", `1`)
	up, stopped := b.Attach("up", fake.Link(nil)), newGame(t)
	down := b.Attach("down", stopped.Link(impatient))
	stopped.Stop()
	bridge.Forward[none](b, down, bridge.Tool{Name: "deliver"})
	bridge.Forward[none](b, up, bridge.Tool{Name: "pay"})
	bridge.Add(b, bridge.Tool{Name: "buy"}, func(ctx context.Context, _ none) (int, error) {
		if _, err := bridge.Call[int](ctx, up, "pay", nil); err != nil {
			return 0, err
		}
		return bridge.Call[int](ctx, down, "deliver", nil)
	})
	bridge.AddRaw(b, bridge.Tool{Name: "buy_by_tools"}, func(ctx context.Context, _ *bridge.Request) (*bridge.Result, error) {
		if _, err := b.Call(ctx, bridge.Request{Name: "pay"}); err != nil {
			return nil, err
		}
		return b.Call(ctx, bridge.Request{Name: "deliver"})
	})

	isOnly(t, failure(t, b, "deliver", ""), link.ErrNotSent)
	isOnly(t, failure(t, b, "buy", ""), link.ErrOutcomeUnknown)
	isOnly(t, failure(t, b, "buy_by_tools", ""), link.ErrOutcomeUnknown)
}

func TestCallDecodesExactlyAndShowsAReplyThatDoesNotFit(t *testing.T) {
	_, game, fake := attached(t, nil)
	fake.Reply("find", `{"id":9007199254740993}`)

	got, err := bridge.Call[map[string]any](t.Context(), game, "find", map[string]string{"name": "<a>"})
	check.Equal(t, err, nil)
	check.Equal[any](t, got["id"], json.Number("9007199254740993"))
	check.Equal(t, fake.Wait(1).Params, `{"name":"<a>"}`)

	_, err = bridge.Call[[]int](t.Context(), game, "find", nil)
	isOnly(t, err, link.ErrOutcomeUnknown)
	check.Says(t, err, `{"id":9007199254740993}`)
}

func picture(t testing.TB) []byte {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func raw(t *testing.T, client *bridgetest.Client, name, args string) *mcp.CallToolResult {
	t.Helper()
	result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func listed(t *testing.T, session *mcp.ClientSession) []*mcp.Tool {
	t.Helper()
	list, err := session.ListTools(t.Context(), nil)
	if err != nil || len(list.Tools) == 0 {
		t.Fatalf("tools/list: %v, %v", list, err)
	}
	return list.Tools
}

func TestAHandlersValueBecomesTextJSONOrAnImage(t *testing.T) {
	b := newBridge(t, nil)
	for name, value := range map[string]any{
		"text": "a <b>", "empty": "", "json": map[string]int{"n": 1}, "quoted": json.RawMessage(`"two\nlines"`),
		"image": bridge.Image{Data: picture(t)}, "pointer": &bridge.Image{Data: picture(t)}, "images": []bridge.Image{{Data: picture(t)}},
		"nothing": (*bridge.Result)(nil), "channel": make(chan int),
	} {
		bridge.Add(b, bridge.Tool{Name: name}, func(context.Context, none) (any, error) { return value, nil })
	}
	client := bridgetest.Connect(t, b)

	for name, want := range map[string]string{"text": "a <b>", "empty": "", "json": `{"n":1}`, "quoted": "two\nlines", "nothing": ""} {
		check.Equal(t, client.Call(name, ""), want)
	}
	for _, name := range []string{"image", "pointer", "images"} {
		check.Equal(t, raw(t, client, name, "{}").Content[0].(*mcp.ImageContent).MIMEType, "image/png")
	}
	check.Says(t, client.CallError("channel", ""), "the tool ran")
}

func TestABase64MemberBecomesAnImage(t *testing.T) {
	b, game, fake := attached(t, nil)
	bridge.Forward[none](b, game, bridge.Tool{Name: "shot", Image: "frame.png"})
	client := bridgetest.Connect(t, b)
	encoded := base64.StdEncoding.EncodeToString(picture(t))

	for _, member := range []string{encoded, "data:image/png;base64," + encoded, encoded[:8] + `\r\n` + encoded[8:]} {
		fake.Reply("shot", `{"w":2,"frame":{"png":"`+member+`"},"h":2}`)
		content := raw(t, client, "shot", "{}").Content
		check.Equal(t, content[0].(*mcp.TextContent).Text, `{"w":2,"frame":{"png":"(attached as an image)"},"h":2}`)
		check.Equal(t, string(content[1].(*mcp.ImageContent).Data), string(picture(t)))
	}
	bridge.Forward[none](b, game, bridge.Tool{Name: "bare", Image: "."})
	fake.Reply("bare", `"`+encoded+`"`)
	check.Equal(t, string(raw(t, client, "bare", "{}").Content[0].(*mcp.ImageContent).Data), string(picture(t)))
	for _, noImage := range []string{`{"frame":{"png":"none"}}`, `{"frame":{"png":"?"}}`, `{"frame":null}`} {
		fake.Reply("shot", noImage)
		check.Equal(t, client.Call("shot", ""), noImage)
	}
}

func TestStructuredOutputIsOptInAndAlwaysAnObject(t *testing.T) {
	type stats struct {
		Names []string `json:"names"`
	}
	b, game, fake := attached(t, &bridge.Options{MaxResultBytes: 1000})
	fake.Reply("list", `[1]`)
	bridge.Forward[none](b, game, bridge.Tool{Name: "list", Structured: true})
	for name, value := range map[string]*stats{"small": {}, "nil": nil, "large": {Names: make([]string, 1000)}, "plain": {}} {
		bridge.Add(b, bridge.Tool{Name: name, Structured: name != "plain"}, func(context.Context, none) (*stats, error) { return value, nil })
	}
	client := bridgetest.Connect(t, b)

	for name, want := range map[string]string{"small": `{"names":null}`, "nil": `{}`, "plain": `null`, "list": `null`} {
		got, _ := json.Marshal(raw(t, client, name, "{}").StructuredContent)
		check.Equal(t, name+string(got), name+want)
	}
	check.Equal(t, len(raw(t, client, "large", "{}").StructuredContent.(map[string]any)["names"].([]any)), 1000)
	for _, tool := range listed(t, client.ClientSession) {
		check.Equal(t, tool.OutputSchema == nil, tool.Name == "plain" || tool.Name == "list")
	}
}

func TestAnnotationsReachTheClient(t *testing.T) {
	b := newBridge(t, nil)
	addText(b, bridge.Tool{Name: "look", ReadOnly: true}, "")
	addText(b, bridge.Tool{Name: "wipe", Destructive: true, Idempotent: true}, "")
	for _, tool := range listed(t, bridgetest.Connect(t, b).ClientSession) {
		hints, wipe := tool.Annotations, tool.Name == "wipe"
		destructive := hints.DestructiveHint != nil && *hints.DestructiveHint
		check.Equal(t, [3]bool{hints.ReadOnlyHint, hints.IdempotentHint, destructive}, [3]bool{!wipe, wipe, wipe})
	}
}

func TestWiringMistakesAreNamedAndStopServing(t *testing.T) {
	type badTag struct {
		Count int `json:"count" jsonschema:"min=1"`
	}
	b, game, _ := attached(t, &bridge.Options{Tools: []string{"["}})
	bridge.Forward[none](b, game, bridge.Tool{Name: "twice"})
	bridge.Forward[none](b, game, bridge.Tool{Name: "twice"})
	bridge.Forward[none](b, game, bridge.Tool{Name: "has.dot"})
	bridge.Forward[none](b, game, bridge.Tool{Name: strings.Repeat("long", 17)})
	bridge.Forward[badTag](b, game, bridge.Tool{Name: "tagged"})
	bridge.Forward[none](b, game, bridge.Tool{Name: "both", Image: "png", Structured: true})
	bridge.Forward[none](b, nil, bridge.Tool{Name: "gameless"})
	b.Attach("game", game)
	b.Gate("missing")

	check.Says(t, b.Err(), `"["`, `"twice"`, `"has.dot"`, "longlong", `"tagged"`, "Count", `"both"`, `named "game"`, `"missing"`, `"gameless"`)
	check.Says(t, b.ServeStream(t.Context(), strings.NewReader(""), new(bytes.Buffer)), `"twice"`)
}

func TestFiltersHideToolsAndSayWhy(t *testing.T) {
	b := newBridge(t, &bridge.Options{ReadOnly: true, Tools: []string{"get_*", "set_*"}})
	addText(b, bridge.Tool{Name: "get_time", ReadOnly: true}, "noon")
	addText(b, bridge.Tool{Name: "set_time"}, "")
	addText(b, bridge.Tool{Name: "look", ReadOnly: true}, "")
	client := bridgetest.Connect(t, b)

	check.Equal(t, strings.Join(client.ToolNames(), ","), "get_time")
	for name, want := range map[string]string{"set_time": "turns it off", "look": "turns it off", "get_tim": `did you mean "get_time"`} {
		_, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: name})
		check.Says(t, err, want)
	}
}

func TestTheServerTakesToolsAndResourcesOfItsOwn(t *testing.T) {
	b := newBridge(t, nil)
	mcp.AddTool(b.Server(), &mcp.Tool{Name: "native"}, func(context.Context, *mcp.CallToolRequest, none) (*mcp.CallToolResult, any, error) {
		return nil, nil, errors.New("from the SDK")
	})
	b.Server().AddResource(&mcp.Resource{URI: "game://map", Name: "map"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		panic("no map")
	})
	client := bridgetest.Connect(t, b)

	_, err := client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "game://map"})
	check.Says(t, err, "no map")
	check.Equal(t, client.CallError("native", ""), "from the SDK")
}

func TestAToolOfASetThatForwardsHasTheMarginOfForward(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, nil)
		game, walk := b.Attach("game", deadlines("")), bridge.Tool{Name: "walk", TimeoutArgument: "timeout"}
		walk.Input, _ = schema.For[timed]()
		check.Equal(t, b.NewToolSet().Replace([]bridge.RawTool{{Tool: walk, Handler: game.Forwarder(walk), Game: game}}), nil)
		check.Equal(t, call(t, b, "walk", `{"timeout":1}`), "2s")
	})
}
