// Package serverlist puts an MCP server's entry into a client's file, and keeps
// every byte outside that entry.
package serverlist

import (
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// A change gives a member of an entry a new value, or with none removes it.
type change struct {
	key   string
	value gjson.Result
}

// changes returns what makes the entry old reach the server as fresh does. What
// the user added to it stays, unless only the other transport takes it.
func changes(old, fresh gjson.Result) (list []change) {
	stale := []string{"type", "command", "args", "url", "httpUrl"}
	if fresh.Get("command").Exists() {
		stale = append(stale, "headers", "http_headers", "env_http_headers", "bearer_token_env_var", "oauth")
	} else {
		stale = append(stale, "env", "environment", "env_vars", "envFile", "cwd")
	}
	for _, key := range stale {
		if old.Get(key).Exists() && !fresh.Get(key).Exists() {
			list = append(list, change{key: key})
		}
	}
	for key, value := range fresh.All() {
		was := old.Get(key.Str)
		value = combine(key.Str, was, value)
		if !reflect.DeepEqual(was.Value(), value.Value()) {
			list = append(list, change{key.Str, value})
		}
	}
	return list
}

// combine keeps a longer timeout, and the user's own variables and headers.
func combine(key string, old, fresh gjson.Result) gjson.Result {
	switch {
	case fresh.Type == gjson.Number && old.Num > fresh.Num:
		return old
	case fresh.IsObject() && old.IsObject():
		var list []change
		for k, v := range fresh.All() {
			if mine := old.Get(gjson.Escape(k.Str)); !mine.Exists() || key != "env" && key != "environment" {
				list = append(list, change{k.Str, v})
			}
		}
		return gjson.Parse(apply(old, list))
	case key == "env_vars":
		var items []string
		for _, item := range slices.Concat(old.Array(), fresh.Array()) {
			if !slices.Contains(items, item.Raw) {
				items = append(items, item.Raw)
			}
		}
		return gjson.Parse("[" + strings.Join(items, ",") + "]")
	}
	return fresh
}

// apply returns a JSON object with the changes made, and new members last.
func apply(object gjson.Result, list []change) string {
	out := []byte{'{'}
	for key, value := range object.All() {
		if c, ok := take(&list, key.Str); ok {
			value = c.value
		}
		if value.Exists() {
			out = jsonx.AppendMember(out, key.Raw, value.Raw)
		}
	}
	for _, c := range list {
		out = jsonx.AppendMember(out, jsonx.Quote(c.key), c.value.Raw)
	}
	return string(out) + "}"
}

// take removes the change to key from a list, if it has one.
func take(list *[]change, key string) (c change, ok bool) {
	i := slices.IndexFunc(*list, func(c change) bool { return c.key == key })
	if i >= 0 {
		c = (*list)[i]
		*list = slices.Delete(*list, i, i+1)
	}
	return c, i >= 0
}

// split parts a file from its byte-order mark, and finds how its lines end.
func split(file string) (mark, doc, newline string) {
	doc, newline = strings.TrimPrefix(file, "\uFEFF"), "\n"
	if strings.Contains(doc, "\r\n") {
		newline = "\r\n"
	}
	return file[:len(file)-len(doc)], doc, newline
}
