package result

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/internal/nearest"
)

// checkFields refuses a field that no item has, which would silently match nothing.
func (s Selection) checkFields(v gjson.Result, items []gjson.Result) error {
	fields := slices.Clone(s.Fields)
	for _, c := range s.Where {
		fields = append(fields, c.Field)
	}
	for _, field := range fields {
		if len(items) == 0 || slices.ContainsFunc(items, func(item gjson.Result) bool { return member(item, field).Exists() }) {
			continue
		}
		there := map[string]bool{}
		for _, item := range items[:min(len(items), 20)] {
			gatherFields(there, item, "", strings.Count(field, ".")+1)
		}
		names := slices.Sorted(maps.Keys(there))
		text := fmt.Sprintf("there is no field %.100q; the fields are: %s", field, jsonx.Head(strings.Join(names, ", "), 1024))
		_, inner, _ := strings.Cut(field, ".") // as in units.hp
		if at := listIn(v, maxListDepth, func(list []gjson.Result) bool {
			return len(list) > 0 && (member(list[0], field).Exists() || inner != "" && member(list[0], inner).Exists())
		}); at != "" {
			text += s.pointAt(at)
		}
		return &MissingError{text: text, Slip: isSlip(field, names)}
	}
	return nil
}

// isSlip reports whether name is a typo for one of those that are there, and not a
// sibling that may yet appear, such as player2 beside player1.
func isSlip(name string, there []string) bool {
	near := nearest.Name(name, there)
	return near != "" && !strings.ContainsAny(name, "0123456789") && levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(near)) <= 2
}

// maxListDepth bounds listIn, since each level is another pass over the text.
const maxListDepth = 3

// listIn returns the pointer of the first list within the object v that is wanted.
func listIn(v gjson.Result, depth int, wanted func([]gjson.Result) bool) string {
	if !v.IsObject() || depth == 0 {
		return ""
	}
	for key, value := range v.All() {
		if rest := listIn(value, depth-1, wanted); rest != "" || value.IsArray() && wanted(value.Array()) {
			return "/" + jsonx.PointerToken(key.Str) + rest
		}
	}
	return ""
}

func (s Selection) pointAt(list string) string {
	return fmt.Sprintf("; to select among the items of a list, give its pointer, such as %.200q", strings.TrimSuffix(s.Pointer, "/")+list)
}

func gatherFields(into map[string]bool, v gjson.Result, prefix string, depth int) {
	if !v.IsObject() || depth < 0 {
		return
	}
	for key, value := range v.All() {
		if len(into) < 200 {
			into[prefix+key.Str] = true
			gatherFields(into, value, prefix+key.Str+".", min(depth, 4)-1)
		}
	}
}
