package link

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

const (
	// maxDepth bounds the nesting of a message from the game.
	maxDepth = 1000
	// padding is what games put around a message.
	padding = "\ufeff\x00 \t\r\n"
)

// Repair returns doc as valid JSON. If it is valid already, it is returned as it
// is. Otherwise these habits of games are mended, and nothing else:
//
//   - A byte-order mark or NUL bytes around the value are dropped.
//   - Bare nan, inf and infinity, in any case and with any sign, become the
//     strings "NaN", "Infinity" and "-Infinity". So do the other spellings of C
//     runtimes and .NET, such as 1.#INF, -1.#IND, 1.#QNAN, nan(ind) and ∞.
//   - Raw control characters in a string, and \v, are escaped properly.
//   - Surrogates encoded one by one are joined, and other bytes that are not UTF-8
//     are escaped as by [Quote].
//
// Nesting deeper than 1000 levels is an error.
func Repair(doc []byte) ([]byte, error) {
	if jsonx.TooDeep(doc, maxDepth) { // the validator recurses
		return nil, fmt.Errorf("it is nested more than %d levels deep", maxDepth)
	}
	if gjson.ValidBytes(doc) && utf8.Valid(doc) {
		return doc, nil
	}
	mended := mend(bytes.Trim(doc, padding))
	if err := json.Unmarshal(mended, new(json.RawMessage)); err != nil {
		return nil, errors.New("invalid JSON: " + err.Error())
	}
	return jsonx.EscapeJSON(mended), nil
}

func mend(doc []byte) []byte {
	out := make([]byte, 0, len(doc)+16)
	for len(doc) > 0 {
		if doc[0] == '"' {
			out, doc = mendString(append(out, '"'), doc[1:])
		} else if word, n := nonFinite(doc); n > 0 {
			out, doc = append(out, word...), doc[n:]
		} else {
			out, doc = append(out, doc[0]), doc[1:]
		}
	}
	return out
}

// mendString moves the rest of a string, through its closing quote, to out.
func mendString(out, doc []byte) (_, rest []byte) {
	for len(doc) > 0 {
		r, n := utf8.DecodeRune(doc)
		switch {
		case r == '"':
			return append(out, '"'), doc[1:]
		case bytes.HasPrefix(doc, []byte(`\v`)):
			out, n = append(out, `\u000b`...), 2
		case r == '\\' && len(doc) > 1:
			out, n = append(out, doc[:2]...), 2
		case r < ' ':
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			if pair := utf16.DecodeRune(surrogate(doc, 0), surrogate(doc, 3)); pair != utf8.RuneError {
				out, n = utf8.AppendRune(out, pair), 6
			} else {
				out = append(out, doc[:n]...)
			}
		}
		doc = doc[n:]
	}
	return out, nil
}

// surrogate decodes half of a UTF-16 pair written at doc[i] as if it were a
// character, or returns 0.
func surrogate(doc []byte, i int) rune {
	if len(doc) < i+3 || doc[i] != 0xed || doc[i+1]&0xe0 != 0xa0 || doc[i+2]&0xc0 != 0x80 {
		return 0
	}
	return 0xd000 | rune(doc[i+1]&0x3f)<<6 | rune(doc[i+2]&0x3f)
}

// notFinite matches the spellings of such numbers. Microsoft's older runtime pads
// and rounds its words as if they were digits: 1.#INF00, 1.#IO, 1.#J, 1.$.
var notFinite = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i)[-+]?(?:(inf(?:inity)?|∞|1\.#INF0*)|(1\.#(?:IO|J))|` +
		`[qs]?nan(?:\(\w*\)|[qs])?|1\.#[A-Z]+0*|1\.\$)(?:e[-+]0+)?`)
})

// nonFinite returns the replacement for such a number at the start of doc, and
// its length there.
func nonFinite(doc []byte) (replacement string, n int) {
	// The pattern is slow, and digits and punctuation are most of a message.
	head := doc[:min(len(doc), 4)]
	if !bytes.ContainsAny(head, "nN#$∞") || strings.IndexByte("{}[],: ", doc[0]) >= 0 {
		return "", 0
	}
	found := notFinite().FindSubmatch(doc[:min(len(doc), 64)])
	switch {
	case found == nil:
		return "", 0
	case found[1] != nil && doc[0] == '-':
		return `"-Infinity"`, len(found[0])
	case found[1] != nil || found[2] != nil && doc[0] != '-': // -1.#J is also a rounded -1.#IND
		return `"Infinity"`, len(found[0])
	}
	return `"NaN"`, len(found[0])
}

// escapeNonASCII rewrites valid JSON, where such characters are all in strings.
func escapeNonASCII(doc []byte) []byte {
	out := make([]byte, 0, len(doc))
	for _, r := range string(doc) {
		if r < utf8.RuneSelf {
			out = append(out, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}
