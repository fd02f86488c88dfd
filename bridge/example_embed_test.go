package bridge_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/transport/link"
)

func ExampleBridge_Mount() {
	server := mcp.NewServer(&mcp.Implementation{Name: "studio"}, nil)

	b := bridge.New("mygame", nil)
	defer b.Close()
	game := b.Attach("game", answering(map[string]string{"look": `"a cave"`}))
	bridge.Forward[struct{}](b, game, bridge.Tool{Name: "look", ReadOnly: true})

	b.AddBuiltIns()
	if err := b.Mount(server, &bridge.MountOptions{Prefix: "mygame_"}); err != nil {
		log.Print(err)
		return
	}

	ctx := context.Background()
	near, far := mcp.NewInMemoryTransports()
	_, _ = server.Connect(ctx, far, nil)
	client, _ := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(ctx, near, nil)
	defer client.Close()
	result, _ := client.CallTool(ctx, &mcp.CallToolParams{Name: "mygame_look"})
	fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	// Output: a cave
}

// Behind the SDK's auth.RequireBearerToken, the context has the token of this very call.
func ExampleBridge_Use_scopes() {
	b := bridge.New("mygame", nil)
	defer b.Close()
	bridge.Forward[struct{}](b, b.Attach("game", answering(nil)), bridge.Tool{Name: "wipe"})

	b.Use(func(next bridge.Handler) bridge.Handler {
		return func(ctx context.Context, req *bridge.Request) (*bridge.Result, error) {
			token := auth.TokenInfoFromContext(ctx)
			writes := !req.Tool.ReadOnly && !req.Tool.Relays // a batch is judged by its steps
			if writes && (token == nil || !slices.Contains(token.Scopes, "write")) {
				return nil, errors.New("this needs a token with the scope write")
			}
			return next(ctx, req)
		}
	})

	show(b, "wipe", `{}`)
	// Output: this needs a token with the scope write
}

func ExampleLoop_Until() {
	b := bridge.New("mygame", nil)
	defer b.Close()

	x := 0 // touched only on the loop, so it needs no lock
	loop := bridge.NewLoop()
	b.AddEvents(b.AttachLoop("game", loop))
	bridge.Add(b, bridge.Tool{Name: "walk"}, func(ctx context.Context, _ struct{}) (string, error) {
		steps := 0
		err := loop.Until(ctx, func(context.Context) (done bool, err error) {
			x++
			steps++
			return steps == 10, nil
		})
		if err != nil {
			return "", err
		}
		return "arrived", b.Emit("arrived", nil)
	})

	answered := make(chan struct{})
	go func() {
		show(b, "walk", `{}`)
		close(answered)
	}()
	frames := 0
	for x < 10 {
		frames += loop.Drain(2 * time.Millisecond)
		time.Sleep(time.Millisecond) // update and draw
	}
	<-answered
	fmt.Println("in", frames, "frames")
	// Output:
	// arrived
	// in 10 frames
}

func ExampleBridge_OnCall() {
	b := bridge.New("mygame", nil)
	defer b.Close()
	game := b.Attach("game", answering(map[string]string{"look": `"a cave"`}))
	bridge.Forward[struct{}](b, game, bridge.Tool{Name: "look", ReadOnly: true})

	b.OnCall(func(ctx context.Context, req bridge.Request) (context.Context, func(*bridge.Result, error)) {
		return ctx, func(_ *bridge.Result, err error) {
			fmt.Println("tool", req.Name, "failed:", err != nil)
		}
	})
	game.Use(func(next bridge.Caller) bridge.Caller {
		return bridge.CallerFunc(func(ctx context.Context, req link.Request) (json.RawMessage, error) {
			fmt.Println("game", req.Method)
			return next.Call(ctx, req)
		})
	})

	show(b, "look", `{}`)
	// Output:
	// game look
	// tool look failed: false
	// a cave
}
