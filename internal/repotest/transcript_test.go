package repotest

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
)

// exchange matches one call of the transcript: the tool, its arguments, and how it ends.
var exchange = regexp.MustCompile("(?s)```text\ncall: (\\w+) (.*?)\n(result|error):\n.*?```")

// TestTheTranscriptIsWhatGNUGoAnswers makes the calls in docs/transcript.md, and
// compares the results with the page's. With -update it writes them there.
func TestTheTranscriptIsWhatGNUGoAnswers(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a program")
	}
	t.Setenv("PATH", os.Getenv("PATH")+string(os.PathListSeparator)+"/usr/games")
	if _, err := exec.LookPath("gnugo"); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs GNU Go")
	}
	program := bridgetest.Build(t, root+"/examples/gamebridge")
	client := bridgetest.Start(t, program, "--bridge", "gtp", "--game-command", "gnugo --mode gtp --seed 1")

	const page = root + "/docs/transcript.md"
	was := read(t, page)
	calls := 0
	var looks []string // the random ids, which the page shows by number
	now := exchange.ReplaceAllStringFunc(was, func(block string) string {
		calls++
		parts := exchange.FindStringSubmatch(block)
		tool, args, label, call := parts[1], parts[2], parts[3], client.Call
		if label == "error" {
			call = client.CallError
		}
		sent := args
		for i, id := range looks {
			sent = strings.ReplaceAll(sent, fmt.Sprint("LOOK", i+1), id)
		}
		text := strings.Trim(call(tool, sent), "\n")
		if id := gjson.Get(text, "look").Str; id != "" {
			looks = append(looks, id)
			text = strings.ReplaceAll(text, id, fmt.Sprint("LOOK", len(looks)))
		}
		return fmt.Sprintf("```text\ncall: %s %s\n%s:\n%s\n```", tool, args, label, text)
	})
	switch {
	case calls == 0 || calls != strings.Count(was, "```text"):
		t.Errorf("only %d of the page's blocks were understood", calls)
	case *update && !t.Failed():
		if err := os.WriteFile(page, []byte(now), 0o644); err != nil {
			t.Fatal(err)
		}
	case now != was:
		t.Errorf("run this test with -update, since the page should read:\n%s", now)
	}
}
