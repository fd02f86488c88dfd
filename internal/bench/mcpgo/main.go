// Mcpgo is a bridge on mark3labs/mcp-go: one tool that returns text.
package main

import (
	"context"
	"log"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/gamebridge/gamebridge/internal/bench/wire"
)

func main() {
	game := wire.Open(os.Args[1])
	s := server.NewMCPServer("mcpgo", "1")
	s.AddTool(mcp.NewTool("s1_get_npc", mcp.WithString("npc_id", mcp.Required())), func(_ context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		reply, err := game.Call("get_npc", req.GetArguments())
		return mcp.NewToolResultText(string(reply)), err
	})
	if len(os.Args) > 5 { // GAME --transport http --http-port PORT
		log.Fatal(server.NewStreamableHTTPServer(s).Start("127.0.0.1:" + os.Args[5]))
	}
	if err := server.ServeStdio(s); err != nil {
		log.Fatal(err)
	}
}
