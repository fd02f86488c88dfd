package declare

import (
	"encoding/csv"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A commandLine is the value of --game-command.
type commandLine []string

// Set implements [flag.Value]. A backslash is no escape, since paths on Windows have it.
func (c *commandLine) Set(value string) error {
	words := []string{value}
	if _, err := exec.LookPath(value); err != nil { // or it is one program, whatever spaces it has
		r := csv.NewReader(strings.NewReader(strings.TrimSpace(value)))
		r.Comma, r.TrimLeadingSpace = ' ', true
		words, err = r.Read()
		if err != nil || words[0] == "" {
			return errors.New("it is a program and its arguments, with double quotes round any that has a space")
		}
	}
	if filepath.Base(words[0]) != words[0] { // the game may start in another folder
		words[0], _ = filepath.Abs(words[0])
	}
	*c = words
	return nil
}

// String implements [flag.Value].
func (c *commandLine) String() string { return strings.Join(*c, " ") }

// or returns the command to run in place of usual. The same program from another
// folder, given alone, keeps the usual arguments.
func (c *commandLine) or(usual []string) []string {
	name := func(command []string) string { return strings.TrimSuffix(filepath.Base(command[0]), ".exe") }
	switch {
	case len(*c) == 0:
		return usual
	case len(*c) == 1 && name(*c) == name(usual):
		return slices.Concat(*c, usual[1:])
	}
	return *c
}
