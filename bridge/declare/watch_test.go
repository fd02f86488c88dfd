package declare_test

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/bridge/declare"
	"github.com/gamebridge/gamebridge/internal/check"
)

// logLines passes each line of a log to the test.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestSavingTheFileReplacesItsToolsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := save(t, "", head+"tools: {old: }")
		file, err := declare.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		app := file.App(func(b *bridge.Bridge, _ *bridge.Game) {
			bridge.Add(b, bridge.Tool{Name: "own"}, func(context.Context, struct{}) (string, error) { return "", nil })
		})
		b, log := setUp(t, app, "127.0.0.1:1"), make(logLines, 10)
		go app.WhileServing(t.Context(), b, cli.Env{Logger: slog.New(slog.NewTextHandler(log, nil))})

		for _, step := range []struct{ text, logged, tools string }{
			{"# a comment moves the game\n" + head + "tools: {new: , next: }", "INFO", "new next own"},
			{head + "tools: {new: {readonly: true}}", "farm.yaml:4: new has no key", "new next own"},
			{head + "tools: {a: , own: }", "the last good tools stay", "new next own"},
			{"gone", "the last good tools stay", "new next own"},
			{head + "  hint: Run it.\ntools: {newer: }", "needs a restart", "new next own"},
			{head + "  protocol: kit\ntools: {newest: }", "needs a restart", "new next own"},
			{head, "INFO", "own"},
		} {
			if save(t, path, step.text); step.text == "gone" {
				os.Remove(path)
			}
			time.Sleep(time.Minute)
			synctest.Wait()
			if first := <-log; !strings.Contains(first, step.logged) || len(log) > 1 {
				t.Errorf("%q logged %s and %d more, want %q", step.text, first, len(log), step.logged)
			}
			for len(log) > 0 {
				<-log
			}
			var names []string
			for _, tool := range b.Tools(t.Context()) {
				if slices.Contains([]byte("ano"), tool.Name[0]) {
					names = append(names, tool.Name)
				}
			}
			check.Equal(t, strings.Join(names, " "), step.tools)
		}
	})
}
