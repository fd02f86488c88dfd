package serverlist

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// PutTOML is [PutJSON] for a TOML file, whose comments it keeps. The entry is
// still a JSON object.
func PutTOML(file, key, name string, entry []byte) (string, error) {
	mark, doc, newline := split(file)
	fresh := gjson.ParseBytes(entry)
	old, err := readTable(doc, key, name)
	if err != nil {
		return "", err
	}
	header := fmt.Sprintf("[%s.%s]", key, tomlKey(name))
	list := changes(old, fresh)
	if len(list) == 0 {
		return file, nil
	}
	if !old.IsObject() {
		for doc != "" && !strings.HasSuffix(doc, "\n"+newline) {
			doc += newline
		}
		doc += header + newline
	}
	doc = editTable(doc, []string{key, name}, list, newline)
	// TOML has other ways to write a table, which the edit would have missed or broken.
	if now, err := readTable(doc, key, name); err != nil || len(changes(now, fresh)) > 0 {
		return "", fmt.Errorf("%s or this entry is written in a form other than one plain table %s", key, header)
	}
	return mark + doc, nil
}

// readTable returns a server's entry as JSON, which is null if there is none.
func readTable(doc, key, name string) (gjson.Result, error) {
	var all map[string]any
	if err := toml.Unmarshal([]byte(doc), &all); err != nil {
		if bad := new(toml.DecodeError); errors.As(err, &bad) {
			line, _ := bad.Position()
			return gjson.Result{}, fmt.Errorf("line %d is not valid TOML (%w)", line, err)
		}
		return gjson.Result{}, err
	}
	servers, _ := all[key].(map[string]any)
	entry, err := json.Marshal(servers[name])
	return gjson.ParseBytes(entry), err
}

// editTable makes changes to the pairs under the header that has the given keys.
func editTable(doc string, table []string, list []change, newline string) string {
	var parser unstable.Parser
	parser.Reset([]byte(doc))
	var out strings.Builder
	copied, last := 0, -1 // how much of doc is in out, and the end of the table's last key or pair
	for parser.NextExpression() {
		node := parser.Expression()
		var keys []string
		var end int
		for it := node.Key(); it.Next(); {
			keys = append(keys, string(it.Node().Data))
			end = int(it.Node().Raw.Offset + it.Node().Raw.Length)
		}
		if isHeader := node.Kind != unstable.KeyValue; isHeader && last >= 0 {
			break
		} else if isHeader && slices.Equal(keys, table) {
			last = end
		} else if last >= 0 {
			start := int(node.Raw.Offset)
			last = start + int(node.Raw.Length)
			if c, ok := take(&list, keys[0]); ok {
				out.WriteString(doc[copied:start] + tomlPair(c))
				copied = last
				if !c.value.Exists() && strings.HasPrefix(doc[last:], newline) {
					copied += len(newline)
				}
			}
		}
	}
	if last < 0 {
		return doc
	}
	_, rest, ended := strings.Cut(doc[last:], "\n")
	out.WriteString(doc[copied : len(doc)-len(rest)])
	if !ended && len(list) > 0 {
		out.WriteString(newline)
	}
	for _, c := range list {
		out.WriteString(tomlPair(c) + newline)
	}
	return out.String() + rest
}

var bareKey = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

func tomlKey(name string) string {
	if bareKey.MatchString(name) {
		return name
	}
	return string(jsonx.Quote(name))
}

// tomlPair relies on a JSON string, number or array of them being TOML too, but
// for one character.
func tomlPair(c change) string {
	if !c.value.Exists() {
		return ""
	}
	value := c.value.Raw
	if c.value.IsObject() {
		var pairs []string
		for k, v := range c.value.All() {
			pairs = append(pairs, tomlPair(change{k.Str, v}))
		}
		value = "{ " + strings.Join(pairs, ", ") + " }"
	}
	return tomlKey(c.key) + " = " + strings.ReplaceAll(value, "\x7f", `\u007f`)
}
