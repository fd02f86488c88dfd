// Ebiten is a maze game that serves MCP from inside its own process.
package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"log"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/gamebridge/gamebridge/bridge"
)

func main() {
	b := bridge.New("maze", &bridge.Options{Instructions: "Collect every gem in the maze."})
	g := &game{bridge: b, updates: bridge.NewLoop(), draws: bridge.NewLoop(), board: []byte(maze)}
	b.AddEvents(b.AttachLoop("maze", g.updates))
	b.AddBuiltIns()
	bridge.Add(b, bridge.Tool{
		Name:        "look",
		Description: "Show the maze: # is a wall, * a gem and @ the player. The top left is x=0, y=0.",
		ReadOnly:    true,
	}, g.look)
	bridge.Add(b, bridge.Tool{
		Name:        "walk_to",
		Description: "Walk to a square by the shortest way, and return on arrival.",
	}, g.walkTo)
	bridge.Add(b, bridge.Tool{
		Name:        "screenshot",
		Description: "Take a picture of the next frame.",
		ReadOnly:    true,
		Timeout:     5 * time.Second,
	}, g.screenshot)

	// Ebitengine needs the main goroutine. Whichever of the two ends first ends the other.
	served := make(chan error)
	go func() {
		err := b.ServeStdio(context.Background())
		g.quit.Store(true)
		served <- err
	}()
	ebiten.SetWindowTitle("Maze")
	ebiten.SetWindowSize(g.Layout(0, 0))
	ebiten.SetRunnableOnUnfocused(true) // The user is typing in the client's window.
	if err := ebiten.RunGame(g); err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(b.Close(), <-served); err != nil {
		log.Fatal(err)
	}
}

func (g *game) look(ctx context.Context, _ struct{}) (string, error) {
	var view string
	err := g.updates.Do(ctx, func(context.Context) error {
		view = fmt.Sprintf("%sYou are at x=%d, y=%d.", g.board, g.player()%line, g.player()/line)
		return nil
	})
	return view, err
}

type walk struct {
	X int `json:"x" jsonschema:"minimum=0,maximum=12" jsonschema_description:"The column, from 0 at the left"`
	Y int `json:"y" jsonschema:"minimum=0,maximum=6" jsonschema_description:"The row, from 0 at the top"`
}

// walkTo steers once a frame, as a held key does, so the player stops when the call is cancelled.
func (g *game) walkTo(ctx context.Context, to walk) (string, error) {
	if !g.walking.CompareAndSwap(false, true) {
		return "", errors.New("another walk is under way")
	}
	defer g.walking.Store(false)

	goal := to.Y*line + to.X
	frames := 0
	err := g.updates.Until(ctx, func(context.Context) (done bool, err error) {
		if g.player() == goal && g.rest == 0 {
			return true, nil
		}
		direction, ok := g.toward(goal)
		if !ok {
			return false, fmt.Errorf("no way leads to x=%d, y=%d", to.X, to.Y)
		}
		frames++
		return false, g.steer(direction)
	})
	return fmt.Sprintf("Arrived after %d frames.", frames), err
}

// screenshot only copies the pixels during Draw. The bridge encodes them on the call's goroutine.
func (g *game) screenshot(ctx context.Context, _ struct{}) (image.Image, error) {
	var picture *image.RGBA
	err := g.draws.Do(ctx, func(context.Context) error {
		picture = image.NewRGBA(g.screen.Bounds())
		g.screen.ReadPixels(picture.Pix)
		return nil
	})
	return picture, err
}
