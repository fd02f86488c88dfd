//go:build real && linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
)

// play starts the game on a display of its own, and returns its client once its window has the focus.
func play(t *testing.T) *bridgetest.Client {
	t.Helper()
	program := bridgetest.Build(t, ".")

	// The server has only an abstract socket. It prints its number when it is ready.
	xvfb := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-nolisten", "unix")
	xvfb.Stderr = t.Output()
	out, err := xvfb.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := xvfb.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = xvfb.Process.Signal(syscall.SIGTERM)
		_ = xvfb.Wait()
	})
	number, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatalf("Xvfb named no display: %v", err)
	}
	t.Setenv("DISPLAY", ":"+strings.TrimSpace(number))

	client := bridgetest.Start(t, program)
	contains(t, client.Call("look", ""), "x=1, y=1")
	xdotool(t, "search", "--sync", "--onlyvisible", "--name", "^Maze$", "windowfocus", "--sync")
	return client
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to contain %q", got, want)
	}
}

func xdotool(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command("xdotool", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("xdotool %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// await repeats a call until its result contains want.
func await(t *testing.T, client *bridgetest.Client, tool string, args any, want string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for {
		result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
		if err != nil {
			t.Fatalf("%s never gave %q: %v", tool, want, err)
		}
		if strings.Contains(result.Content[0].(*mcp.TextContent).Text, want) {
			return
		}
	}
}

func screenshot(t *testing.T, client *bridgetest.Client) image.Image {
	t.Helper()
	result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "screenshot"})
	if err != nil {
		t.Fatal(err)
	}
	content, ok := result.Content[0].(*mcp.ImageContent)
	if !ok {
		t.Fatalf("got %+v, want an image", result.Content[0])
	}
	picture, err := png.Decode(bytes.NewReader(content.Data))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func TestAWalkSpansFramesAndShowsOnTheScreen(t *testing.T) {
	client := play(t)
	const steps = 6
	contains(t, client.Call("walk_to", `{"x":1,"y":3}`), fmt.Sprintf("after %d frames", steps*stride))
	contains(t, client.Call("look", ""), "\n#@..#...#.#*#\n")
	events := client.Call("game_events", "")
	contains(t, events, "gem_collected")
	contains(t, events, `"left":2`)
	contains(t, client.Call("game_status", ""), "running")

	picture := screenshot(t, client)
	for p, symbol := range map[image.Point]byte{{0, 0}: '#', {1, 1}: '.', {1, 3}: '@', {11, 5}: '*'} {
		got := color.RGBAModel.Convert(picture.At(p.X*tile+tile/2, p.Y*tile+tile/2))
		if got != palette[symbol] {
			t.Errorf("square %v is %v, want %v", p, got, palette[symbol])
		}
	}
}

func TestAWalkNeedsAWay(t *testing.T) {
	client := play(t)
	contains(t, client.CallError("walk_to", `{"x":0,"y":0}`), "no way")
	contains(t, client.CallError("walk_to", `{"x":-1,"y":99}`), "invalid arguments")
	contains(t, client.Call("walk_to", `{"x":1,"y":1}`), "after 0 frames")
}

func TestOneWalkRunsUntilItIsCancelled(t *testing.T) {
	client := play(t)
	ctx, cancel := context.WithCancel(t.Context())
	var call sync.WaitGroup
	defer call.Wait()
	defer cancel()
	call.Go(func() {
		_, _ = client.CallTool(ctx, &mcp.CallToolParams{Name: "walk_to", Arguments: walk{X: 11, Y: 5}})
	})
	await(t, client, "look", nil, "\n#...#.......#\n") // The player has set out.
	contains(t, client.CallError("walk_to", `{"x":1,"y":1}`), "another walk")
	cancel()
	await(t, client, "walk_to", walk{X: 1, Y: 1}, "Arrived")
	contains(t, client.Call("look", ""), "\n#.......#..*#\n") // The first walk never reached its gem.
}

func TestKeysMoveThePlayer(t *testing.T) {
	client := play(t)
	xdotool(t, "keydown", "Right")
	await(t, client, "look", nil, "x=3, y=1")
}

func TestTheGameRunsWithoutFocus(t *testing.T) {
	client := play(t)
	client.Call("walk_to", `{"x":2,"y":1}`) // A new window takes the focus during its first frames.
	root := xdotool(t, "search", "--maxdepth", "0", "--name", "")
	xdotool(t, "windowfocus", "--sync", root)
	contains(t, client.Call("walk_to", `{"x":1,"y":3}`), "Arrived")
	screenshot(t, client)
}

func TestTheGameEndsWithItsClient(t *testing.T) {
	// Close ends the program's input, and fails if the program then has to be killed.
	if err := play(t).Close(); err != nil {
		t.Error(err)
	}
}
