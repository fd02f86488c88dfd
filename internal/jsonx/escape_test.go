package jsonx_test

import (
	"encoding/hex"
	"regexp"
	"testing"
	"unicode/utf8"

	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/internal/jsonx"
)

var escaped = map[string]string{
	"":                       "",
	`é \xe9 ` + "\ufffd":     `é \xe9 ` + "\ufffd",
	"caf\xe9 世":              `caf\xe9 世`,
	"\xef\xbe\xad\xde":       `\xef\xbe\xad\xde`,
	`C:\xml \x41 \` + "\xe9": `C:\xml \x5cx41 \\xe9`,
}

func TestOnlyTextThatIsNotUTF8IsEscaped(t *testing.T) {
	for text, want := range escaped {
		check.Equal(t, jsonx.EscapeText(text), want)
	}
}

func TestEscapingKeepsTheShapeOfJSON(t *testing.T) {
	for doc, want := range map[string]string{
		"{\"\xe9\": [1e999, \"\\u00e9\", \"\\\"\xe9\\n\"]}": `{"\\xe9": [1e999, "\u00e9", "\"\\xe9\n"]}`,
		"\"\xe9":   `"\"\\xe9"`,
		"not JSON": "not JSON",
	} {
		check.Equal(t, string(jsonx.EscapeJSON([]byte(doc))), want)
	}
}

func FuzzEscapedTextGivesItsBytesBack(f *testing.F) {
	for text := range escaped {
		f.Add(text)
	}
	escape := regexp.MustCompile(`\\x[[:xdigit:]]{2}`)
	f.Fuzz(func(t *testing.T, text string) {
		got := jsonx.EscapeText(text)
		check.Equal(t, utf8.ValidString(got), true)
		if !utf8.ValidString(text) {
			got = escape.ReplaceAllStringFunc(got, func(e string) string {
				b, _ := hex.DecodeString(e[2:]) // the pattern allows nothing else
				return string(b)
			})
		}
		check.Equal(t, got, text)
	})
}
