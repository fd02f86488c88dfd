package result_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/internal/result"
)

func ExampleBetween() {
	doc, _ := json.Marshal(result.Between(
		`{"turn":1,"units":[{"id":4,"hp":10},{"id":7,"hp":10}]}`,
		`{"turn":2,"units":[{"id":9,"hp":3},{"id":4,"hp":10},{"id":7,"hp":8}]}`))
	fmt.Println(string(doc))
	// Output: [{"at":"/turn","was":1,"now":2},{"at":"/units","add":{"id":9,"hp":3},"index":0},{"at":"/units/id=7/hp","was":10,"now":8}]
}

func decode(doc []byte) (v any) {
	if err := jsonx.Decode(doc, &v); err != nil {
		panic(err)
	}
	return v
}

func encode(v any) string {
	doc, _ := json.Marshal(v)
	return string(doc)
}

// apply does as a reader of the changes is told to.
func apply(v any, list []result.Change) any {
	below, placed := map[string][]result.Change{}, map[int]any{}
	for _, c := range list {
		token, rest, deeper := strings.Cut(strings.TrimPrefix(c.At, "/"), "/")
		switch {
		case c.At == "" && c.Add != nil:
			placed[*c.Index] = decode(c.Add)
		case c.At == "" && c.Now != nil:
			return decode(c.Now)
		case c.At != "":
			if c.At = ""; deeper {
				c.At = "/" + rest
			}
			token = strings.NewReplacer("~1", "/", "~0", "~").Replace(token)
			below[token] = append(below[token], c)
		}
	}
	removed := func(c result.Change) bool { return c.At == "" && c.Removed }
	moved := func(c result.Change) bool { return c.At == "" && c.Index != nil && c.Add == nil }
	switch v := v.(type) {
	case map[string]any:
		for key, own := range below {
			if v[key] = apply(v[key], own); slices.ContainsFunc(own, removed) {
				delete(v, key)
			}
		}
	case []any:
		out := []any{}
		for i, item := range v {
			own := below[strconv.Itoa(i)]
			if object, ok := item.(map[string]any); ok && own == nil {
				own = below[fmt.Sprint("id=", object["id"])]
			}
			if at := slices.IndexFunc(own, moved); at >= 0 {
				placed[*own[at].Index] = apply(item, own)
			} else if !slices.ContainsFunc(own, removed) {
				out = append(out, apply(item, own))
			}
		}
		for _, at := range slices.Sorted(maps.Keys(placed)) {
			out = slices.Insert(out, at, placed[at])
		}
		return out
	}
	return v
}

func value(r *rand.Rand, depth int) any {
	switch kind := r.IntN(3 + min(depth, 1)*5); kind {
	case 0:
		return json.Number(fmt.Sprint(9007199254740992 + r.IntN(3)))
	case 1:
		return strings.Repeat("long ", r.IntN(3)*40)
	case 2:
		return nil
	case 3, 4:
		return map[string]any{"a/b": value(r, depth-1), "~": value(r, depth-1), "": value(r, depth-1)}
	default:
		list := []any{}
		for range r.IntN(8) {
			if list = append(list, value(r, depth-1)); kind > 5 {
				list[len(list)-1] = map[string]any{"id": json.Number(fmt.Sprint(r.IntN(60))), "v": list[len(list)-1]}
			}
		}
		return list
	}
}

func mutate(r *rand.Rand, v any) any {
	if r.IntN(15) == 0 {
		return value(r, 1)
	}
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if v[key] = mutate(r, v[key]); r.IntN(20) == 0 {
				v[key+"2"] = v[key]
				delete(v, key)
			}
		}
	case []any:
		for i := range v {
			v[i] = mutate(r, v[i])
		}
		for len(v) > 0 && r.IntN(2) == 0 {
			i := r.IntN(len(v))
			item := v[i]
			if v = slices.Delete(v, i, i+1); r.IntN(3) > 0 {
				v = slices.Insert(v, r.IntN(len(v)+1), []any{item, map[string]any{"id": json.Number("99")}}[r.IntN(2)])
			}
		}
		return v
	}
	return v
}

func TestTheLastLookAndTheChangesGiveTheNewLook(t *testing.T) {
	kinds := map[string]int{}
	for seed := range 2000 {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		old := encode(value(r, 3))
		now := encode(mutate(r, decode([]byte(old))))
		list := result.Between(old, now)
		if got := encode(apply(decode([]byte(old)), list)); got != now {
			t.Fatalf("seed %d:\nold %s\nnew %s\ngot %s\nby %s", seed, old, now, got, encode(list))
		}
		for _, c := range list {
			kinds[fmt.Sprint(c.Now != nil, c.Add != nil, c.Index != nil, c.Removed)]++
		}
	}
	if len(kinds) != 4 {
		t.Errorf("the kinds of change that were tried are %v", kinds)
	}
}

func TestTheLastTextAndTheChangedLinesGiveTheNewText(t *testing.T) {
	change := regexp.MustCompile(`(?m)^(old|new|) ?line (\d+)(?: is gone| is now: |: )(.*)$`)
	for seed := range 1000 {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		lines := func() (list []string) {
			for range 1 + r.IntN(6) {
				list = append(list, []string{"a", "b", "", " c"}[r.IntN(4)])
			}
			return list
		}
		old, now := lines(), strings.Join(lines(), "\n")
		var list []result.Change
		for _, m := range change.FindAllStringSubmatch(result.Lines(strings.Join(old, "\n"), now), -1) {
			n, _ := strconv.Atoi(m[2])
			n--
			list = append(list, map[string]result.Change{
				"old": {At: fmt.Sprint("/", n), Removed: true}, "new": {Add: jsonx.Quote(m[3]), Index: &n}, "": {At: fmt.Sprint("/", n), Now: jsonx.Quote(m[3])},
			}[m[1]])
		}
		if got := encode(apply(decode([]byte(encode(old))), list)); got != encode(strings.Split(now, "\n")) {
			t.Fatalf("seed %d: %q became %s, want %q", seed, old, got, now)
		}
	}
}

func TestOneInsertionOrMoveIsOneChange(t *testing.T) {
	var units, log []string
	for i := range 500 {
		units, log = append(units, fmt.Sprintf(`{"name":"u%d"}`, i)), append(log, fmt.Sprint(i))
	}
	list := func(items ...[]string) string { return "[" + strings.Join(slices.Concat(items...), ",") + "]" }
	for now, old := range map[string]string{
		list([]string{`{"name":"new"}`}, units): list(units), list(units[1:], units[:1]): list(units), list(log[:9], log[10:]): list(log),
	} {
		if got := result.Between(old, now); len(got) != 1 || got[0].Now != nil {
			t.Errorf("got %.200s", encode(got))
		}
	}
}

func TestALongKeyIsNotCopiedForEachChangeBelowIt(t *testing.T) {
	state := func(item string) string {
		return `{"` + strings.Repeat("k", 100_000) + `":[` + strings.Repeat(item+",", 999) + item + `]}`
	}
	old, now := state("1"), state("2")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result.Between(old, now)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 10<<20 {
		t.Errorf("comparing 100 KB allocated %d MiB", used>>20)
	}
}
