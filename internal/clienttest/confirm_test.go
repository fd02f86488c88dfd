//go:build real && unix

package clienttest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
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

// Of these clients, only Claude Code lets a script answer for the user, through a hook.
func TestAYesInClaudeCodeRunsEachStepOnce(t *testing.T) {
	const yes = `{"hookSpecificOutput":{"hookEventName":"Elicitation","action":"accept","content":{"run":true}}}`
	c := clients[0]
	c.home = map[string]string{
		"yes.json": yes,
		".claude/settings.json": `{"enableAllProjectMcpServers":true,"hooks":{"Elicitation":[{"hooks":[
			{"type":"command","command":"cat >>PROJECT/questions; cat ~/yes.json"}]}]}}`,
	}
	game := newGame(t)
	turn := setUp(t, c, "stdio", bridgetest.Build(t, "./testdata/arena"), game, "--confirm=take").play("arena")
	const step = `{"tool":"take","arguments":{"name":"array"}}`
	turn.shows(turn.call("batch", `{"calls":[{"tool":"login"},`+step+`,`+step+`]}`), "rope")
	turn.end()
	questions, _ := os.ReadFile(filepath.Join(turn.project, "questions"))
	check.Equal(t, [3]int{strings.Count(string(questions), "Allow arena"), game.Runs("login"), game.Runs("take")}, [3]int{1, 1, 2})
}
