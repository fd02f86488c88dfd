package bridge_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"image"
	"log/slog"
	"net"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/check"
)

func TestOpencodeIsGivenNoPictureThatItWouldScaleInSilence(t *testing.T) {
	b, wide := newBridge(t, nil), noise(2500, 10)
	bridge.Add(b, bridge.Tool{Name: "wide"}, func(context.Context, none) (bridge.Image, error) { return bridge.Image{Data: wide}, nil })
	s := serve(t, b, nil)
	scaled := imitating(s, "opencode", "2025-11-25")("wide", "{}")
	config, _, _ := image.DecodeConfig(bytes.NewReader(scaled.Content[0].(*mcp.ImageContent).Data))
	check.Equal(t, config.Width, 2000)
	check.Says(t, textOf(scaled.Content[len(scaled.Content)-1]), "from 2500x10 to 2000x8", "by 1.25 ")
	check.Equal(t, bytes.Equal(imitating(s, "other", "2025-11-25")("wide", "{}").Content[0].(*mcp.ImageContent).Data, wide), true)
}

func TestOpencodeMayCancelEachCallAfterItsAnswer(t *testing.T) {
	var log bytes.Buffer
	b := newBridge(t, &bridge.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	addText(b, bridge.Tool{Name: "hi"}, "hello")
	client, server := net.Pipe()
	served := make(chan error)
	go func() { served <- b.ServeStream(t.Context(), server, server) }()
	replies := bufio.NewReader(client)
	for id := range 3 {
		fmt.Fprint(client, callLine(id, "hi", ""))
		reply, _ := replies.ReadString('\n')
		check.Says(t, reply, fmt.Sprintf(`"id":%d,"result"`, id), "hello")
		fmt.Fprintf(client, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", id)
	}
	client.Close()
	check.Equal(t, <-served, nil)
	check.Equal(t, log.String(), "")
}
