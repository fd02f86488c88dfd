package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/transport/link"
)

// A callError is printed without the program's name, as a model would read it.
type callError struct{ error }

func (p *program) call(ctx context.Context, b *bridge.Bridge, env Env, args []string) error {
	if len(args) == 0 {
		return usageError("call needs a tool's name; run %s tools to list them", p.app.Program)
	}
	tool, err := findTool(ctx, b, args[0])
	if err != nil {
		return err
	}
	req := bridge.Request{Name: tool.Name, SkipGates: true, Confirm: p.confirm}
	req.Args, err = arguments(ctx, tool, args[1:], env.Streams)
	if err != nil {
		return err
	}
	if isTerminal(env.Stderr) {
		req.Progress = p.showProgress
	}
	result, err := b.Call(ctx, req)
	if err != nil {
		if partial := new(bridge.ResultError); errors.As(err, &partial) {
			err = errors.Join(err, p.saveRest(tool.Name, &partial.Result))
		}
		return callError{err}
	}
	text := result.Text
	if indented := new(bytes.Buffer); isTerminal(env.Stdout) && json.Indent(indented, []byte(text), "", "  ") == nil {
		text = indented.String()
	}
	if text != "" {
		err = p.print(shown(env.Stdout, text))
	}
	return errors.Join(err, p.saveRest(tool.Name, result))
}

// findTool blames the user for an unknown name, unless the game may yet announce it.
func findTool(ctx context.Context, b *bridge.Bridge, name string) (bridge.Tool, error) {
	tool, err := b.Tool(ctx, name)
	switch {
	case errors.Is(err, bridge.ErrUnannounced):
		err = callError{err}
	case err != nil:
		err = usageError("%w", err)
	}
	return tool, err
}

// confirm asks on the terminal, where there is one.
func (p *program) confirm(ctx context.Context, question string) (bool, error) {
	switch {
	case p.flags.yes:
		return true, nil
	case !isTerminal(p.env.Stdin):
		return false, errors.New("there is no terminal to ask on; if they do agree, add --yes")
	}
	fmt.Fprintf(p.env.Stderr, "%s\n[y/N] ", escape(question, "\n"))
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(p.env.Stdin).ReadString('\n') // no answer is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return word == "y" || word == "yes", nil
	case <-ctx.Done():
		return false, nil
	}
}

func (p *program) showProgress(report link.Progress) {
	if report.Total > 0 {
		p.say("[%3.0f%%] %s", 100*report.Done/report.Total, printable(report.Message))
	} else {
		p.say("[ ...] %s", printable(report.Message))
	}
}

var plainImageType = regexp.MustCompile(`^image/([a-z0-9]{1,8})$`)

// saveRest passes on what a result has beside its text. Each image goes to a new
// file in the current folder.
func (p *program) saveRest(tool string, result *bridge.Result) error {
	for _, notice := range result.Notices {
		p.say("%s", shown(p.env.Stderr, notice))
	}
	for _, image := range result.Images {
		extension := "img"
		if m := plainImageType.FindStringSubmatch(image.MIMEType); m != nil {
			extension = m[1]
		}
		file, err := os.CreateTemp(".", tool+"-*."+extension)
		if err == nil {
			_, err = file.Write(image.Data)
			err = errors.Join(err, file.Close())
		}
		if err != nil {
			return fmt.Errorf("the call was made, but its image cannot be saved (%w); "+
				"work in a folder that you can write to", err)
		}
		p.say("saved the image as %s", filepath.Base(file.Name()))
	}
	return nil
}
