package result

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// outline describes text in about size bytes, if it is a JSON object or array:
// one line for each member, by JSON Pointer, the shallow ones first. Each pointer
// starts with at, which is where text stands in its result.
func outline(text, at string, size int) string {
	if !jsonx.IsContainer(text) {
		return ""
	}
	type node struct {
		pointer string
		value   gjson.Result
	}
	const maxLevels = 4 // each level is another pass over the text
	var out strings.Builder
	out.WriteString(" Outline:")
	for queue := []node{{value: gjson.Parse(text)}}; len(queue) > 0; queue = queue[1:] {
		n, count := queue[0], 0
		if n.value.Type == gjson.JSON {
			for key, value := range n.value.All() {
				// The first item of an array stands for them all.
				wanted := n.value.IsObject() || count == 0
				count++
				if wanted && len(queue) < size && strings.Count(n.pointer, "/") < maxLevels {
					queue = append(queue, node{n.pointer + "/" + jsonx.PointerToken(key.String()), value})
				}
			}
		}
		line := fmt.Sprintf("\n%.200q: %s", at+n.pointer, describe(n.value, count))
		if out.Len()+len(line) > size {
			return out.String() + "\n..."
		}
		out.WriteString(line)
	}
	return out.String()
}

func describe(v gjson.Result, members int) string {
	switch {
	case v.IsArray():
		return fmt.Sprintf("array of %d, %d bytes", members, len(v.Raw))
	case v.IsObject():
		return fmt.Sprintf("object with %d members, %d bytes", members, len(v.Raw))
	case len(v.Raw) > 40:
		return fmt.Sprintf("%s... %d bytes", jsonx.Head(v.Raw, 24), len(v.Raw))
	}
	return v.Raw
}
