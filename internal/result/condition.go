package result

import (
	"cmp"
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// A Condition is one test of an item.
type Condition struct {
	Field string          `json:"field,omitempty" jsonschema:"maxLength=512" jsonschema_description:"Keys joined by dots. Leave it out for the item or line itself."`
	Op    string          `json:"op" jsonschema:"enum==,enum=!=,enum=<,enum=<=,enum=>,enum=>=,enum=contains"`
	Value json.RawMessage `json:"value"`
}

// test returns a function that reports whether all the conditions hold.
func test(where []Condition) func(gjson.Result) bool {
	wants := make([]operand, len(where))
	for i, c := range where {
		v := jsonx.Parse(c.Value)
		wants[i] = operand{v, strings.ToLower(textOf(v)), numberOf(v), treeOf(v)}
	}
	return func(item gjson.Result) bool {
		for i, c := range where {
			if !wants[i].holds(member(item, c.Field), c.Op) {
				return false
			}
		}
		return true
	}
}

// An operand is a condition's value, read once.
type operand struct {
	gjson.Result
	lower  string
	number gjson.Result
	tree   any
}

func (want operand) holds(v gjson.Result, op string) bool {
	switch op {
	case "=":
		return want.equals(v)
	case "!=":
		return !want.equals(v)
	case "contains":
		if v.IsArray() {
			return slices.ContainsFunc(v.Array(), want.equals)
		}
		return v.Exists() && strings.Contains(strings.ToLower(textOf(v)), want.lower)
	}
	order, numeric := want.compare(v)
	if !numeric {
		if v.Type != gjson.String || want.Type != gjson.String {
			return false
		}
		order = strings.Compare(v.Str, want.Str)
	}
	return order < 0 && op[0] == '<' || order > 0 && op[0] == '>' || order == 0 && len(op) == 2
}

// equals forgives quotes, which clients add to numbers and booleans. A member
// that is missing counts as null.
func (want operand) equals(v gjson.Result) bool {
	if order, numeric := want.compare(v); numeric && (v.Type == gjson.Number || want.Type == gjson.Number) {
		return order == 0
	}
	return textOf(v) == textOf(want.Result) || want.tree != nil && reflect.DeepEqual(treeOf(v), want.tree)
}

// treeOf decodes an object or an array, so that the order of keys does not count.
func treeOf(v gjson.Result) (tree any) {
	if v.Type == gjson.JSON {
		_ = jsonx.Decode([]byte(v.Raw), &tree) // it is valid
	}
	return tree
}

// compare orders v and want exactly, if both are numbers.
func (want operand) compare(v gjson.Result) (order int, numeric bool) {
	a, b := numberOf(v), want.number
	if !a.Exists() || !b.Exists() {
		return 0, false
	}
	// A float64 settles all but the closest. Those that it can hold at all are
	// cheap to compare in full.
	if a.Num != b.Num || a.Raw == b.Raw || a.Num == 0 || math.IsInf(a.Num, 0) {
		return cmp.Compare(a.Num, b.Num), true
	}
	x, _ := new(big.Rat).SetString(a.Raw)
	y, _ := new(big.Rat).SetString(b.Raw)
	return x.Cmp(y), true
}

func numberOf(v gjson.Result) gjson.Result {
	if v.Type == gjson.String && len(v.Str) <= jsonx.MaxDigits && strings.IndexAny(v.Str, "-0123456789") == 0 && gjson.Valid(v.Str) {
		v = gjson.Parse(v.Str)
	}
	if v.Type != gjson.Number || len(v.Raw) > jsonx.MaxDigits {
		return gjson.Result{}
	}
	return v
}

func textOf(v gjson.Result) string {
	if v.Type == gjson.String {
		return v.Str
	}
	return cmp.Or(v.Raw, "null")
}
