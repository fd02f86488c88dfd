package link_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gamebridge/gamebridge/transport/link"
)

// repairs maps what a game sends to its repair, or to nothing if there is none.
var repairs = map[string]string{
	` {"a": 1e99999, "nan": "inf"} `:         ` {"a": 1e99999, "nan": "inf"} `,
	"\ufeff{}\x00\x00":                       `{}`,
	`[nan,-nan,NaN,inf,+Inf,-inf,-Infinity]`: `["NaN","NaN","NaN","Infinity","Infinity","-Infinity","-Infinity"]`,
	`["nan \" inf",nan,9007199254740993]`:    `["nan \" inf","NaN",9007199254740993]`,
	"\"\x1b[0m\n\"":                          `"\u001b[0m\u000a"`,
	`"a\vb\\v"`:                              `"a\u000bb\\v"`,
	"\"\xed\xa0\xbd\xed\xb8\x80\"":           `"😀"`,
	"\"caf\xe9 世\"":                          `"caf\\xe9 世"`,
	``:                                       ``, `{"a":1,}`: ``, `{} {}`: ``, `{"a":"cut`: ``, `[info]`: ``, `"\`: ``, `{'a':1}`: ``,
}

func TestRepairMendsTheHabitsOfGamesAndNothingElse(t *testing.T) {
	for doc, want := range repairs {
		got, err := link.Repair([]byte(doc))
		if string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", doc, got, err, want)
		}
	}
}

func TestNestingIsLimitedToAThousandLevels(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for doc, deep := range map[string]bool{
		"[[]," + nested(999) + "]":     false,
		`"\"` + nested(2000) + `"`:     false,
		nested(1001):                   true,
		strings.Repeat(`{"a":`, 1<<20): true,
	} {
		_, err := link.Repair([]byte(doc))
		if (err != nil) != deep || deep && !strings.Contains(fmt.Sprint(err), "1000 levels") {
			t.Errorf("%.20s (%d bytes): got %v", doc, len(doc), err)
		}
	}
}

func FuzzRepair(f *testing.F) {
	for doc := range repairs {
		f.Add([]byte(doc))
	}
	f.Fuzz(func(t *testing.T, doc []byte) {
		got, err := link.Repair(doc)
		if err == nil && (!json.Valid(got) || !utf8.Valid(got)) {
			t.Errorf("%q became %q, which is invalid", doc, got)
		}
		if json.Valid(doc) && utf8.Valid(doc) && len(doc) <= 2000 && !bytes.Equal(got, doc) {
			t.Errorf("the valid %q became %q, %v", doc, got, err)
		}
	})
}
