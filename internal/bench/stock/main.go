// Stock is a bridge on go-sdk as it comes: one typed tool that returns text.
package main

import (
	"context"
	"log"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/internal/bench/wire"
)

type npc struct {
	ID string `json:"npc_id"`
}

func main() {
	game := wire.Open(os.Args[1])
	server := mcp.NewServer(&mcp.Implementation{Name: "stock"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "s1_get_npc"}, func(_ context.Context, _ *mcp.CallToolRequest, in npc) (*mcp.CallToolResult, any, error) {
		reply, err := game.Call("get_npc", in)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(reply)}}}, nil, err
	})
	if len(os.Args) > 5 { // GAME --transport http --http-port PORT
		log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[5], mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)))
	}
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
