package link

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// encodeNested builds the request of a format whose keys are paths.
func (f Format) encodeNested(id json.RawMessage, method string, params json.RawMessage) ([]byte, error) {
	constants, err := f.appendConstants([]byte{'{'})
	if err != nil {
		return nil, err
	}
	var tree map[string]any
	if err := jsonx.Decode(append(constants, '}'), &tree); err != nil {
		return nil, err
	}
	values := []any{id, method, params}
	for i, path := range []string{f.IDKey, f.MethodKey, f.ParamsKey} {
		if path != "" && !plant(tree, path, values[i]) {
			return nil, fmt.Errorf("the format's path %q runs into a constant or another path", path)
		}
	}
	if f.ParamsKey != "" {
		return jsonx.Marshal(tree)
	}
	msg, err := jsonx.Marshal(tree)
	if err != nil {
		return nil, err
	}
	return f.appendParams(msg[:len(msg)-1], params)
}

// plant puts value at path, and reports whether that place was free.
func plant(tree map[string]any, path string, value any) bool {
	key, rest, nested := strings.Cut(path, ".")
	if _, taken := tree[key]; !taken {
		tree[key] = value
		if !nested {
			return true
		}
		tree[key] = map[string]any{}
	}
	branch, ok := tree[key].(map[string]any)
	return ok && nested && plant(branch, rest, value)
}

// top returns the member at the top of a message that holds key.
func (f Format) top(key string) string {
	if f.Nested {
		key, _, _ = strings.Cut(key, ".")
	}
	return key
}
