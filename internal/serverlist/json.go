package serverlist

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

const space = " \t\r\n"

var indentation = regexp.MustCompile(`\n([ \t]{1,8})"`)

// PutJSON returns a JSON file with entry, an object, as the server name under the
// member key. A file that already has it comes back as it is.
func PutJSON(file, key, name string, entry []byte) (string, error) {
	mark, doc, newline := split(file)
	if strings.Trim(doc, space) == "" {
		doc = "{}" + newline
	}
	if bad := new(json.SyntaxError); errors.As(json.Unmarshal([]byte(doc), new(json.RawMessage)), &bad) {
		line := 1 + strings.Count(doc[:bad.Offset-1], "\n")
		return "", fmt.Errorf("line %d has a comment or is not valid JSON (%w)", line, bad)
	}
	path := []string{key, name}
	at, depth, err := descend(gjson.Parse(strings.TrimRight(doc, space)), path)
	if err != nil {
		return "", err
	}
	indent := "  "
	if found := indentation.FindStringSubmatch(doc); found != nil {
		indent = found[1]
	}
	// lay formats a value that is depth objects deep.
	lay := func(value string, depth int) string {
		var out bytes.Buffer
		_ = json.Indent(&out, []byte(value), strings.Repeat(indent, depth), indent) // it is valid
		return strings.ReplaceAll(out.String(), "\n", newline)
	}
	before, after := mark+doc[:at.Index], doc[at.Index+len(at.Raw):]
	if depth == len(path) {
		list := changes(at, gjson.ParseBytes(entry))
		if len(list) == 0 {
			return file, nil
		}
		return before + lay(apply(at, list), depth) + after, nil
	}
	value := string(entry)
	if depth == 0 {
		value = fmt.Sprintf("{%s:%s}", jsonx.Quote(name), value)
	}
	members := strings.TrimRight(at.Raw[:len(at.Raw)-1], space)
	closing := at.Raw[len(members):]
	if members == "{" {
		closing = newline + strings.Repeat(indent, depth) + "}"
	} else {
		members += ","
	}
	added := fmt.Sprintf("%s%s%s: %s", newline, strings.Repeat(indent, depth+1), jsonx.Quote(path[depth]),
		lay(value, depth+1))
	return before + members + added + closing + after, nil
}

// descend returns the last object that exists along path, and how many keys led to it.
func descend(at gjson.Result, path []string) (_ gjson.Result, depth int, _ error) {
	for where := "its content"; ; depth++ {
		if !at.IsObject() {
			return at, 0, fmt.Errorf("%s is not a JSON object", where)
		}
		var next gjson.Result
		seen := map[string]bool{}
		for key, value := range at.All() {
			// Programs disagree on which of two such members counts.
			wanted := depth < len(path) && key.Str == path[depth]
			if seen[key.Str] && (wanted || depth == len(path)) {
				return at, 0, fmt.Errorf("it has %q twice", key.Str)
			}
			seen[key.Str] = true
			if wanted {
				next, where = value, key.Raw
			}
		}
		if !next.Exists() {
			return at, depth, nil
		}
		at = next
	}
}
