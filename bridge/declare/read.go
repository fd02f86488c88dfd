package declare

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gamebridge/gamebridge/internal/nearest"
)

const (
	maxBytes    = 2 << 20
	maxDepth    = 64
	maxExpanded = 16 << 20 // bytes once aliases are expanded, at nodeBytes for a node beside its text
	nodeBytes   = 64
	maxKeys     = 1024 // of one mapping
	maxMistakes = 100
)

// A decoder gathers the mistakes of one file, and goes on after each.
type decoder struct {
	mistakes  []mistake
	expanded  int
	variables bool     // whether ${NAME} is filled in here
	named     []string // the variables that were
}

type mistake struct {
	line, column int
	text         string
}

// fail notes a mistake. Later ones at the same place would only follow from it.
func (d *decoder) fail(n *yaml.Node, format string, args ...any) {
	same := func(m mistake) bool { return m.line == n.Line && m.column == n.Column }
	if !d.full() && (n.Kind != yaml.ScalarNode || !slices.ContainsFunc(d.mistakes, same)) {
		d.mistakes = append(d.mistakes, mistake{n.Line, n.Column, fmt.Sprintf(format, args...)})
	}
}

func (d *decoder) full() bool { return len(d.mistakes) >= maxMistakes }

func (d *decoder) err(name string) error {
	slices.SortStableFunc(d.mistakes, func(a, b mistake) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for _, m := range slices.Compact(d.mistakes) {
		errs = append(errs, fmt.Errorf("%s:%d: %s", name, max(m.line, 1), m.text))
	}
	if d.full() {
		errs = append(errs, fmt.Errorf("%s: there may be more mistakes than these %d", name, maxMistakes))
	}
	return errors.Join(errs...)
}

// suggest ends a message with the nearest of the known names, or else all of them.
func (d *decoder) suggest(name string, known []string) string {
	if d.full() || len(known) == 0 {
		return ""
	}
	if near := nearest.Name(name, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return "; use " + either(known[:min(len(known), 50)])
}

// jsonEscape finds the escapes of a JSON string, a surrogate pair as one.
var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB]..\\u....|\\.`)

// read returns the root of the document with no aliases left in it, or nil.
func (d *decoder) read(text []byte) *yaml.Node {
	top := new(yaml.Node)
	if len(text) > maxBytes {
		d.fail(top, "the file is larger than %d MiB, the most that a bridge file may be", maxBytes>>20)
		return nil
	}
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // the parser reports what is left broken
	if json.Valid(text) {
		text = jsonEscape.ReplaceAllFunc(text, joinSurrogates)
	}
	var docs []yaml.Node
	err := yaml.Load(text, &docs, yaml.WithAllDocuments())
	var syntax *yaml.LoadError
	switch {
	case errors.As(err, &syntax) && syntax.Stage == yaml.ReaderStage:
		top.Line = 1 + bytes.Count(text[:min(syntax.Mark.Index, len(text))], []byte("\n"))
		d.fail(top, "%s; save the file as UTF-8", syntax.Message)
	case syntax != nil:
		top.Line = syntax.Mark.Line
		d.fail(top, "this is not YAML or JSON: %s; check the brackets, indent and separate with plain spaces, "+
			"and quote text that has a colon or starts with a symbol", syntax.Message)
	case err != nil && !errors.Is(err, io.EOF):
		d.fail(top, "%v", err)
	case len(docs) == 0:
		d.fail(top, "the file is empty; start it with \"version: %d\"", version)
	case len(docs) > 1:
		d.fail(&docs[1], "a second document starts here; a bridge file has only one")
	case d.expand(&docs[0], 0):
		return docs[0].Content[0]
	}
	return nil
}

// joinSurrogates respells the one escape that JSON has and YAML lacks.
func joinSurrogates(escape []byte) []byte {
	var s string
	if len(escape) == 2 || json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &s) != nil {
		return escape
	}
	return []byte(s)
}

// expand replaces the aliases below n, and reports whether that kept to the limits.
func (d *decoder) expand(n *yaml.Node, depth int) bool {
	d.expanded += nodeBytes + len(n.Value)
	if d.expanded > maxExpanded {
		d.fail(n, "the file holds more than %d MiB of values once its aliases are expanded; use fewer", maxExpanded>>20)
		return false
	}
	if depth > maxDepth {
		d.fail(n, "the file is nested more than %d levels deep, or an alias is inside its own anchor", maxDepth)
		return false
	}
	for i, child := range n.Content {
		n.Content[i] = cmp.Or(child.Alias, child)
		if !d.expand(n.Content[i], depth+1) {
			return false
		}
	}
	return true
}

// An entry is a key of a mapping and its value.
type entry[T any] struct {
	key   *yaml.Node
	value T
}

// entries returns what a mapping holds, its own keys before those it merges with "<<".
func (d *decoder) entries(n *yaml.Node, what string) (list []entry[*yaml.Node], ok bool) {
	if n.Kind != yaml.MappingNode && !isNull(n) {
		d.wrong(n, what, "a mapping of keys to values")
		return nil, false
	}
	seen := map[string]*yaml.Node{}
	var merged []*yaml.Node
	for pair := range slices.Chunk(n.Content, 2) {
		switch key, value := pair[0], pair[1]; {
		case key.Kind != yaml.ScalarNode:
			d.wrong(key, "a key", "text")
		case key.Style == 0 && (strings.HasPrefix(key.Value, "//") || strings.HasPrefix(key.Value, "/*")):
			d.fail(key, "a comment starts with #")
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case seen[key.Value] != nil:
			d.fail(key, "the key %.80q is already on line %d; remove or rename one", key.Value, seen[key.Value].Line)
		default:
			seen[key.Value] = key
			list = append(list, entry[*yaml.Node]{key, value})
		}
	}
	for _, from := range merged {
		more, _ := d.entries(from, "what << merges")
		for _, e := range more {
			if seen[e.key.Value] == nil {
				seen[e.key.Value], list = e.key, append(list, e)
			}
		}
	}
	if len(list) > maxKeys {
		d.fail(n, "%.80s has more than %d keys; use fewer", what, maxKeys)
		return nil, false
	}
	return list, true
}

// peek returns the value of one key, or nil, before its mapping is decoded.
func peek(n *yaml.Node, key string) *yaml.Node {
	list, _ := new(decoder).entries(n, "")
	for _, e := range list {
		if e.key.Value == key {
			return e.value
		}
	}
	return nil
}
