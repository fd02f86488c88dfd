package bridge_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

// late is a game that lists its tools after a delay, and otherwise gives its name.
func late(name string, delay time.Duration, tools string) bridge.CallerFunc {
	return func(ctx context.Context, req link.Request) (json.RawMessage, error) {
		if req.Method != "list" {
			return json.Marshal(name)
		}
		time.Sleep(delay)
		return announcing(tools)(ctx, req)
	}
}

func TestANameReachesTheSameGameWhicheverConnectsFirst(t *testing.T) {
	for _, delays := range [][2]time.Duration{{0, 10 * time.Second}, {10 * time.Second, 0}} {
		synctest.Test(t, func(t *testing.T) {
			b := newBridge(t, nil)
			bridge.Announce(b, b.Attach("one", late("one", delays[0], `{"name":"reset"}`)), catalog)
			bridge.Announce(b, b.Attach("two", late("two", delays[1], `{"name":"reset"},{"name":"own"}`)), catalog)
			if text, _ := try(t, b, "reset", ""); text == "two" {
				t.Error("the second game took the name")
			}
			if delays[1] == 0 {
				check.Equal(t, call(t, b, "own_2", ""), "two")
			}
			time.Sleep(time.Minute)
			check.Equal(t, names(t, b), pair+" own reset reset_2")
			check.Equal(t, call(t, b, "reset", "")+call(t, b, "reset_2", "")+call(t, b, "own", ""), "onetwotwo")
		})
	}
}

func TestACallWaitsForAListingThatIsBeingRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, listing := newBridge(t, nil), catalog
		listing.Read = func(json.RawMessage) (bridge.GameTool, error) {
			time.Sleep(10 * time.Second)
			return bridge.GameTool{Name: "look"}, nil
		}
		bridge.Announce(b, b.Attach("game", announcing(`{}`)), listing)
		check.Equal(t, call(t, b, "look", ""), "look")
	})
}

// refusing is a game whose dial has been refused.
type refusing struct{ bridge.CallerFunc }

func (refusing) Status() link.Status { return link.Status{State: link.StateDown} }

func TestTheListGoesAtOnceWhenTheDialIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := newBridge(t, nil), time.Now()
		bridge.Announce(b, b.Attach("game", refusing{failing(link.ErrNotSent)}), catalog)
		check.Equal(t, strings.Join(bridgetest.Connect(t, b).ToolNames(), " "), pair)
		check.Equal(t, time.Since(began), 0)
	})
}

func TestAListingIsBoundedInBytes(t *testing.T) {
	if testing.Short() {
		t.Skip("it lists 100 MiB")
	}
	synctest.Test(t, func(t *testing.T) { // so that reading it uses up none of the wait for tools
		b := newBridge(t, nil)
		bridge.Announce(b, b.Attach("game", announcing(listing(100, strings.Repeat("x", 1<<20)))), catalog)
		check.Equal(t, len(b.Tools(t.Context())), 8+2)
	})
}

func listing(n int, description string) string {
	var tools []string
	for i := range n {
		tools = append(tools, fmt.Sprintf(`{"name":"t%d","description":%q,"inputSchema":{"properties":{"n":{"type":"integer"}}}}`, i, description))
	}
	return strings.Join(tools, ",")
}

func recordedListings(n int) string {
	return `{"gamebridge_recording":1}` + strings.Repeat("\n"+`{"game":"game","method":"list","result":{"tools":[`+listing(100, "")+`]}}`, n)
}

func TestAReplayReadsEachToolOnceHoweverOftenItWasListed(t *testing.T) {
	b, game := replaying(t, recordedListings(1000))
	reads, counting := 0, catalog
	counting.Read = func(item json.RawMessage) (tool bridge.GameTool, err error) {
		reads++
		err = json.Unmarshal(item, &tool)
		return tool, err
	}
	bridge.Announce(b, game, counting)
	check.Equal(t, len(b.Tools(t.Context())), 102)
	check.Equal(t, reads, 100)
}

func TestAToolSetIsReplacedWholeOrNotAtAll(t *testing.T) {
	b := newBridge(t, nil)
	addText(b, bridge.Tool{Name: "fixed"}, "")
	tool := func(name, text string) bridge.RawTool {
		return bridge.RawTool{Tool: bridge.Tool{Name: name}, Handler: func(context.Context, *bridge.Request) (*bridge.Result, error) {
			return &bridge.Result{Text: text}, nil
		}}
	}
	set := b.NewToolSet()
	near, far := mcp.NewInMemoryTransports()
	_, err := b.Server().Connect(t.Context(), far, nil)
	check.Equal(t, err, nil)
	_, await := listening(t, near, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})

	check.Equal(t, set.Replace([]bridge.RawTool{tool("a", "old"), tool("b", "")}), nil)
	await("a b fixed")
	check.Says(t, set.Replace([]bridge.RawTool{tool("c", ""), tool("c", ""), tool("fixed", "")}), `"c"`, `"fixed"`)
	check.Says(t, set.Replace([]bridge.RawTool{tool("a.b", ""), {Tool: bridge.Tool{Name: "idle"}}}), `"a.b"`, "no handler")
	check.Equal(t, names(t, b), "a b fixed")
	check.Equal(t, set.Replace([]bridge.RawTool{tool("a", "new")}), nil)
	await("a fixed")
	check.Equal(t, call(t, b, "a", ""), "new")
}

func TestWhatAGameSaysOfItselfFollowsTheInstructions(t *testing.T) {
	b := newBridge(t, &bridge.Options{Instructions: "Ours."})
	bridge.Announce(b, b.Attach("game", announcing("")), catalog)
	b.SetInstructions("The game's.")
	s := serve(t, b, nil)
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		check.Equal(t, s.session(version, nil).InitializeResult().Instructions, "Ours.\n\nThe game's.")
	}
	check.Says(t, call(t, b, "list_game_tools", ""), "The game's.")
}

func TestTheNameOfAToolThatHasGoneIsNotGivenToAnother(t *testing.T) {
	b, game, fake := attached(t, nil)
	fake.Reply("list", `[{"name":"攻击"}]`)
	bridge.Announce(b, game, bridge.Catalog{Method: "list", Relist: true})
	check.Says(t, call(t, b, "list_game_tools", ""), `"name":"_"`)
	fake.Reply("list", `[{"name":"逃跑"}]`)
	check.Says(t, call(t, b, "list_game_tools", ""), `"name":"__2"`)
	check.Says(t, failure(t, b, "_", ""), "unknown tool")
}
