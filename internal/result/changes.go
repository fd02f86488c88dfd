package result

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// A Change is one difference. In At, a JSON Pointer, an item of a list is named
// by its id, as in /units/id=7, or else by its old index.
type Change struct {
	At string `json:"at"`
	// Was is the old value, if it is short, and Now the new one.
	Was json.RawMessage `json:"was,omitempty"`
	Now json.RawMessage `json:"now,omitempty"`
	// Add is a new item of the list At.
	Add json.RawMessage `json:"add,omitempty"`
	// Index is where a new or moved item now stands. The others keep their order.
	Index   *int `json:"index,omitempty"`
	Removed bool `json:"removed,omitempty"`
}

const (
	// maxChangeDepth bounds the passes over a result. Deeper values are given whole.
	maxChangeDepth = 16
	// maxAt bounds the pointer that each change below a value would repeat.
	maxAt = 1024
	// maxWas is the longest old value that is worth repeating.
	maxWas = 40
)

// Between returns what turns one compact JSON value into another.
func Between(old, now string) []Change { return between(gjson.Parse(old), gjson.Parse(now), "", 0) }

func between(old, now gjson.Result, at string, depth int) []Change {
	if old.Raw == now.Raw || jsonx.SameScalar(old, now) {
		return nil
	}
	whole := []Change{{At: at, Was: brief(old), Now: []byte(now.Raw)}}
	parts := whole
	switch {
	case depth == maxChangeDepth || len(at) > maxAt:
	case old.IsObject() && now.IsObject():
		parts = betweenObjects(old, now, at, depth+1)
	case old.IsArray() && now.IsArray():
		parts = betweenLists(old.Array(), now.Array(), at, depth+1)
	}
	// Naming what differs is worth a little length.
	if changeBytes(parts) > changeBytes(whole)+256 {
		return whole
	}
	return parts
}

func betweenObjects(old, now gjson.Result, at string, depth int) (changes []Change) {
	before, after := old.Map(), now.Map()
	for key, value := range old.All() {
		if _, kept := after[key.Str]; !kept {
			changes = append(changes, Change{
				At: at + "/" + jsonx.PointerToken(key.Str), Was: brief(value), Removed: true,
			})
		}
	}
	for key := range now.All() {
		if was, is := before[key.Str], after[key.Str]; was.Raw != is.Raw {
			changes = append(changes, between(was, is, at+"/"+jsonx.PointerToken(key.Str), depth)...)
			before[key.Str] = is // in case the key is repeated
		}
	}
	return changes
}

func brief(v gjson.Result) json.RawMessage {
	if len(v.Raw) > maxWas {
		return nil
	}
	return []byte(v.Raw)
}

func changeBytes(changes []Change) (n int) {
	for _, c := range changes {
		n += 24 + len(c.At) + len(c.Was) + len(c.Now) + len(c.Add)
	}
	return n
}
