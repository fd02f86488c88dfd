package declare_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
)

func BenchmarkStart(b *testing.B) {
	for _, tools := range []int{0, 200} {
		var text strings.Builder
		text.WriteString(head + "tools:\n")
		for i := range tools {
			fmt.Fprintf(&text, `  tool_%d:
    description: Move the player to a place on the map, and say what is there.
    method: player.move_%[1]d
    arguments:
      x: {type: number, description: Metres east of the origin}
      z: {type: number, default: 0}
      pace: {type: string, enum: [walk, run], optional: true}
`, i)
		}
		b.Run(fmt.Sprint(tools, "Tools"), func(b *testing.B) {
			for b.Loop() {
				started := open(b, text.String(), "127.0.0.1:1")
				started.Tools(b.Context())
				started.Close()
			}
		})
	}
}

func BenchmarkCall(b *testing.B) {
	game := echoGame(b, framing.Lines)
	fromGo := bridge.New("farm", nil)
	defer fromGo.Close()
	bridge.Forward[struct {
		N int64 `json:"n"`
	}](fromGo, fromGo.Attach("game", game.Link(nil)), bridge.Tool{Name: "echo"})

	run := func(through *bridge.Bridge) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				check.Equal(b, call(b, through, "echo", `{"n":1}`), `{"n":1}`)
			}
		}
	}
	b.Run("Forward", run(fromGo))
	b.Run("File", run(open(b, head+echoTool, game.Addr())))
}
