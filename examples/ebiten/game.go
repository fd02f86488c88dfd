package main

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"sync/atomic"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/gamebridge/gamebridge/bridge"
)

// A square is an index into this text, and a direction is the difference of two squares.
const maze = `#############
#@..#.......#
###.#.###.#.#
#*..#...#.#*#
#.#####.#.###
#.......#..*#
#############
`

const (
	columns, rows = 13, 7
	line          = columns + 1          // bytes in a row, with its newline
	tile          = 40                   // pixels across a square
	stride        = 6                    // frames in a step
	budget        = 2 * time.Millisecond // the tools' share of a frame
)

var arrows = map[ebiten.Key]int{ebiten.KeyUp: -line, ebiten.KeyDown: line, ebiten.KeyLeft: -1, ebiten.KeyRight: 1}

var palette = map[byte]color.RGBA{
	'#': {0x30, 0x40, 0x60, 0xff},
	'.': {0x10, 0x10, 0x18, 0xff},
	'*': {0x40, 0xd0, 0xa0, 0xff},
	'@': {0xff, 0xc0, 0x20, 0xff},
}

// A game is an [ebiten.Game].
type game struct {
	bridge         *bridge.Bridge
	updates, draws *bridge.Loop
	walking, quit  atomic.Bool

	// These need no lock, since tools reach them only through the loops.
	board  []byte
	rest   int           // frames until the next step
	screen *ebiten.Image // valid during Draw
}

func (g *game) Update() error {
	if g.quit.Load() {
		return ebiten.Termination
	}
	g.rest = max(g.rest-1, 0)
	g.updates.Drain(budget)
	for key, direction := range arrows {
		if ebiten.IsKeyPressed(key) {
			return g.steer(direction)
		}
	}
	return nil
}

func (g *game) Draw(screen *ebiten.Image) {
	for y := range rows {
		for x := range columns {
			area := image.Rect(x*tile, y*tile, (x+1)*tile, (y+1)*tile)
			screen.SubImage(area).(*ebiten.Image).Fill(palette[g.board[y*line+x]])
		}
	}
	g.screen = screen
	g.draws.Drain(budget)
}

func (g *game) Layout(_, _ int) (width, height int) { return columns * tile, rows * tile }

func (g *game) player() int { return bytes.IndexByte(g.board, '@') }

// steer takes a step, unless a wall is in the way or the last step is still going on.
func (g *game) steer(direction int) error {
	here := g.player()
	ahead := g.board[here+direction]
	if g.rest > 0 || ahead == '#' {
		return nil
	}
	g.board[here] = '.'
	g.board[here+direction] = '@'
	g.rest = stride
	if ahead == '*' {
		return g.bridge.Emit("gem_collected", map[string]int{"left": bytes.Count(g.board, []byte("*"))})
	}
	return nil
}

// toward returns the first step of the shortest way to goal, if there is a way.
func (g *game) toward(goal int) (direction int, ok bool) {
	first := map[int]int{g.player(): 0}
	for queue := []int{g.player()}; len(queue) > 0; queue = queue[1:] {
		for _, step := range arrows {
			next := queue[0] + step
			if _, seen := first[next]; !seen && g.board[next] != '#' {
				first[next] = cmp.Or(first[queue[0]], step)
				queue = append(queue, next)
			}
		}
	}
	direction, ok = first[goal]
	return direction, ok
}
