package result

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// Follow returns the value at an RFC 6901 pointer.
func Follow(ctx context.Context, text, pointer string) (gjson.Result, error) {
	v := gjson.Result{Type: gjson.String, Str: text}
	if jsonx.IsContainer(text) {
		v = gjson.Parse(text)
	}
	return descend(ctx, v, pointer)
}

func descend(ctx context.Context, v gjson.Result, pointer string) (gjson.Result, error) {
	if pointer == "" || pointer == "/" && !v.Get(gjson.Escape("")).Exists() { // models write "/" for the whole
		return v, nil
	} else if v.Type != gjson.JSON {
		return v, fmt.Errorf("this result is not JSON, so it has no %q; leave the pointer out", pointer)
	}
	at := ""
	for token := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		if ctx.Err() != nil { // each level is another pass over the text
			return v, ctx.Err()
		}
		found, others := child(v, token)
		if !found.Exists() {
			text := fmt.Sprintf("the value at %q has no member %q.%s%s", at, token, syntaxHint(token), outline(v.Raw, at, 1024))
			return found, &MissingError{text, isSlip(token, others)}
		}
		v, at = found, at+"/"+token
	}
	return v, nil
}

// syntaxHint answers a token that is written in some other language of paths.
func syntaxHint(token string) string {
	switch {
	case strings.Contains(token, "*"):
		return " A pointer has no wildcard: point at the list, and use fields."
	case strings.ContainsAny(token, ".["):
		return " A pointer has a slash before each key or index, as in /items/0/name."
	}
	return ""
}

// child returns the member of v that token names, or else some of its keys. As in
// a list of changes, id=7 names the item of a list whose id is 7.
func child(v gjson.Result, token string) (_ gjson.Result, keys []string) {
	if v.Type != gjson.JSON {
		return gjson.Result{}, nil
	}
	idName, id, byID := strings.Cut(token, "=")
	for key, value := range v.All() {
		if jsonx.PointerToken(key.String()) == token || byID && v.IsArray() && jsonx.PointerToken(textOf(member(value, idName))) == id {
			return value, nil
		}
		if key.Type == gjson.String && len(keys) < 200 {
			keys = append(keys, key.Str)
		}
	}
	return gjson.Result{}, keys
}
