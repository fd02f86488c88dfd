package bridge_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

var catalog = bridge.Catalog{Method: "list", Path: "tools", Changed: "changed"}

const pair = "call_game_tool list_game_tools"

// announcing returns a game that lists the given tools, and otherwise returns the method.
func announcing(tools string) bridge.CallerFunc {
	return func(_ context.Context, req link.Request) (json.RawMessage, error) {
		if req.Method == "list" {
			return []byte(`{"tools":[` + tools + `]}`), nil
		}
		return json.Marshal(req.Method)
	}
}

func names(t *testing.T, b *bridge.Bridge) string {
	var list []string
	for _, tool := range b.Tools(t.Context()) {
		list = append(list, tool.Name)
	}
	return strings.Join(list, " ")
}

func TestAnnouncedNamesAreSafeAndUniqueAndABadToolSpoilsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		b := newBridge(t, &bridge.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		long := strings.Repeat("x", 70)
		bridge.Announce(b, b.Attach("game", announcing(`{"name":"a/b"},{"name":"a_b"},{"name":"a.b"},{"name":"a_b"},{"name":"batch"},{"name":"`+long+`"},
			{"name":7},{},{"name":"array","inputSchema":{"type":"array"}}`)), catalog)
		b.AddBatch()

		check.Equal(t, names(t, b), "a_b a_b_2 a_b_3 batch batch_2 "+pair+" "+long[:64])
		for name, method := range map[string]string{"a_b": "a_b", "a_b_2": "a/b", "a_b_3": "a.b", "batch_2": "batch", long[:64]: long} {
			check.Equal(t, call(t, b, name, ""), method)
		}
		check.Equal(t, strings.Count(log.String(), "skipped a tool"), 3)
	})
}

func TestNoMoreThan1024ToolsAreTakenFromAGame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tools []string
		for i := range 1030 {
			tools = append(tools, fmt.Sprintf(`{"name":"t%d"}`, i))
		}
		b := newBridge(t, &bridge.Options{Tools: []string{"t*"}})
		bridge.Announce(b, b.Attach("game", announcing(strings.Join(tools, ","))), catalog)
		check.Equal(t, len(b.Tools(t.Context())), 1024)
	})
}

func TestTheFixedPairValidatesAndObeysTheFilters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, &bridge.Options{ReadOnly: true})
		bridge.Announce(b, b.Attach("game", announcing(`{"name":"wipe"},{"name":"map","readOnly":true},
			{"name":"look","description":"See far","readOnly":true,"inputSchema":{"properties":{"n":{"type":["integer","null"]}}}}`)), catalog)

		check.Equal(t, call(t, b, "list_game_tools", `{"search":"FAR"}`),
			`{"tools":[{"name":"look","description":"See far","readOnly":true,"inputSchema":{"type":"object","properties":{"n":{"type":"integer"}}}}]}`)
		check.Equal(t, call(t, b, "call_game_tool", `{"name":"look","arguments":{"n":"5"}}`), "look")
		check.Says(t, failure(t, b, "call_game_tool", `{"name":"look","arguments":{"n":"five"}}`), "n: ")
		check.Says(t, failure(t, b, "call_game_tool", `{"name":"wipe"}`), "turns it off")
		check.Says(t, failure(t, b, "call_game_tool", `{"name":"call_game_tool"}`), "not one of the game's tools")
	})
}

func TestTheFirstListWaitsTwoSecondsAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, nil)
		bridge.Announce(b, b.Attach("game", bridge.CallerFunc(func(ctx context.Context, _ link.Request) (json.RawMessage, error) {
			<-ctx.Done()
			return nil, link.ErrOutcomeUnknown
		})), catalog)

		began := time.Now()
		check.Equal(t, names(t, b), pair)
		check.Says(t, failure(t, b, "look", ""), "has not announced")
		check.Says(t, failure(t, b, "list_game_tools", ""), "has not announced")
		check.Equal(t, time.Since(began), 2*time.Second)
	})
}

// listening returns a client, and a wait for it to be told of a list that is want.
func listening(t *testing.T, transport mcp.Transport, opts *mcp.ClientSessionOptions) (session *mcp.ClientSession, await func(want string)) {
	changed := make(chan none, 100)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- none{} },
	}).Connect(t.Context(), transport, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session, func(want string) {
		t.Helper()
		for got := ""; got != want; {
			select {
			case <-changed:
			case <-time.After(30 * time.Second):
				t.Fatalf("the tools are %q, want %q", got, want)
			}
			var list []string
			for _, tool := range listed(t, session) {
				list = append(list, tool.Name)
			}
			got = strings.Join(list, " ")
		}
	}
}

func TestToolsFollowAGameThatStartsLateChangesAndRestarts(t *testing.T) {
	t.Parallel()
	fake, b := newGame(t), newBridge(t, nil)
	fake.Stop()
	bridge.Announce(b, b.Attach("game", fake.Link(impatient)), catalog)
	_, await := listening(t, serve(t, b, nil).transport(), &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})

	fake.Reply("list", `{"tools":[{"name":"one"}]}`)
	fake.Start()
	await(pair + " one")

	fake.Reply("list", `{"tools":[{"name":"two"}]}`)
	fake.Emit("changed", `{}`)
	await(pair + " two")

	fake.Stop()
	check.Says(t, failure(t, b, "two", ""), "game")
	check.Equal(t, names(t, b), pair+" two")

	fake.Reply("list", `{"tools":[{"name":"three"}]}`)
	fake.Start()
	await(pair + " three")
}

func TestAGamesHintNeverGetsACallResent(t *testing.T) {
	b, game, fake := attached(t, nil)
	fake.Reply("list", `{"tools":[{"name":"look","readOnly":true}]}`)
	fake.Reply("look", `1`)
	fake.Inject("look", bridgetest.DropAfter)
	bridge.Announce(b, game, catalog)

	isOnly(t, failure(t, b, "look", ""), link.ErrOutcomeUnknown)
	check.Equal(t, fake.Runs("look"), 1)
}

func TestAQueuedCallOfAGamesToolHasOneDeadlineByEitherName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, &bridge.Options{MaxCalls: 1, Timeout: time.Second})
		bridge.Announce(b, b.Attach("game", announcing(`{"name":"look"}`)), catalog)
		bridge.Add(b, bridge.Tool{Name: "long", Timeout: time.Minute}, func(ctx context.Context, _ none) (string, error) {
			<-ctx.Done()
			return "", nil
		})
		go func() { _, _ = try(t, b, "long", "") }()
		synctest.Wait()

		began := time.Now()
		isOnly(t, failure(t, b, "look", ""), link.ErrNotSent)
		isOnly(t, failure(t, b, "call_game_tool", `{"name":"look"}`), link.ErrNotSent)
		check.Equal(t, time.Since(began), 2*time.Second)
	})
}

func TestAnnouncingOnceTheBridgeIsInUseIsAMistake(t *testing.T) {
	b := newBridge(t, nil)
	game := b.Attach("game", announcing(""))
	b.Tools(t.Context())
	bridge.Announce(b, game, catalog)
	check.Says(t, b.Err(), "already in use")
}

func TestASlowListingDoesNotReplaceANewerOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := make(chan struct{})
		var asked atomic.Int64
		game := connectedGame{func(ctx context.Context, req link.Request) (json.RawMessage, error) {
			switch asked.Add(1) {
			case 1:
				<-slow
				return announcing(`{"name":"old"}`)(ctx, req)
			case 2:
				return announcing(`{"name":"new"}`)(ctx, req)
			}
			return nil, link.ErrNotSent // so the list stands
		}}
		b := newBridge(t, &bridge.Options{Tools: []string{"old", "new"}})
		bridge.Announce(b, b.Attach("game", game), bridge.Catalog{Method: "list", Path: "tools", Relist: true})
		check.Equal(t, names(t, b), "new")
		close(slow)
		synctest.Wait()
		check.Equal(t, names(t, b), "new")
	})
}

type connectedGame struct{ bridge.CallerFunc }

func (connectedGame) Status() link.Status { return link.Status{State: link.StateConnected} }
