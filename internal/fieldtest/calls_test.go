package fieldtest

import (
	"context"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

func TestAWriteWhoseReplyIsLostRunsOnce(t *testing.T) {
	game := newGame(t)
	game.Reply("spawn", "{}")
	game.Reply("look", `"a cave"`)
	game.Inject("spawn", bridgetest.DropAfter)
	client := connect(t, game.Link(nil), "spawn", "look")

	check.Says(t, client.CallError("spawn", ""), "outcome unknown", "look before repeating")
	check.Equal(t, client.Call("look", ""), "a cave")
	check.Equal(t, game.Runs("spawn"), 1)
}

func TestALateReplyDoesNotAnswerTheNextCall(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	for name, idKey := range map[string]string{"with ids": "id", "in lockstep": ""} {
		t.Run(name, func(t *testing.T) {
			format := link.JSONRPC()
			format.IDKey = idKey
			game := bridgetest.NewGame(t, framing.Lines, format)
			game.Reply("slow", `"the first answer"`)
			game.Inject("slow", bridgetest.Late)
			game.Handle("next", func(*bridgetest.Request) (any, error) {
				game.Release()
				return "the second answer", nil
			})
			client := connect(t, game.Link(nil), "slow", "next")

			check.Says(t, timeOut(t, client, "slow"), "outcome unknown")
			game.Wait(1)
			check.Equal(t, client.Call("next", ""), "the second answer")
		})
	}
}

func TestAFailureInsideAnHTTP200IsAnErrorWithTheGamesReason(t *testing.T) {
	game := httptest.NewServer(replying(`{"error":{"reason":"the door is locked"}}`))
	defer game.Close()
	format := link.Format{MethodKey: "action", Failure: []link.Match{{Path: "error"}}}
	client := connect(t, link.Post(&transport.HTTP{URL: game.URL}, format, nil), "open")

	check.Says(t, client.CallError("open", ""), "the game refused", "the door is locked")
}

func TestALongJobOutlastsTheUsualDeadlineReportsProgressAndBlocksNoOtherCall(t *testing.T) {
	game, finish := newGame(t), make(chan struct{})
	game.Handle("build", func(r *bridgetest.Request) (any, error) {
		r.Progress(link.Progress{Done: 1, Total: 2, Message: "compiling"})
		select {
		case <-finish:
		case <-r.Context().Done():
		}
		return "built", nil
	})
	game.Reply("look", `"a cave"`)
	b := bridge.New("test", &bridge.Options{Timeout: time.Nanosecond})
	g := b.Attach("game", game.Link(nil))
	bridge.Forward[anything](b, g, bridge.Tool{Name: "build", Timeout: time.Hour})
	bridge.Forward[anything](b, g, bridge.Tool{Name: "look", Timeout: patience})
	reports := make(chan string, 1)
	session := listen(t, b, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { reports <- r.Params.Message },
	})
	call := func(tool, _ string) string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Meta: mcp.Meta{"progressToken": tool}})
		if err != nil {
			return err.Error()
		}
		return result.Content[0].(*mcp.TextContent).Text
	}

	built := background(call, "build", "")
	check.Equal(t, await(t, reports), "compiling")
	check.Equal(t, call("look", ""), "a cave")
	close(finish)
	check.Equal(t, await(t, built), "built")
}
