//go:build real && unix

package clienttest

import (
	"testing"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
)

func TestWithNobodyToAskAToolThatIsToBeConfirmedDoesNotRun(t *testing.T) {
	program := bridgetest.Build(t, "./testdata/arena")
	for _, c := range clients {
		t.Run(c.name, func(t *testing.T) {
			game := newGame(t)
			turn := setUp(t, c, "stdio", program, game, "--confirm=take").play("arena")
			seen := turn.call("take", `{"name":"array"}`)
			t.Log(seen.text)
			turn.fails(seen, "take was not run")
			turn.end()
		})
	}
}
