package jsonx

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

const hexDigits = "0123456789abcdefABCDEF"

// EscapeText returns s as it is if it is UTF-8. Otherwise it writes each byte that
// is not as \xNN, and so too the bytes beyond ASCII that adjoin it, which may form
// characters only by chance:
//
//	63 61 66 e9  caf\xe9
//	ef be ad de  \xef\xbe\xad\xde
//
// A backslash that would read as such an escape becomes \x5c, so replacing every
// \xNN with its byte gives s back.
func EscapeText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	out := make([]byte, 0, len(s)+16)
	for len(s) > 0 {
		n := 1
		for s[0] >= utf8.RuneSelf && n < len(s) && s[n] >= utf8.RuneSelf {
			n++
		}
		if utf8.ValidString(s[:n]) && !beginsWithEscape(s) {
			out = append(out, s[:n]...)
		} else {
			for i := range n {
				out = append(out, '\\', 'x', hexDigits[s[i]>>4], hexDigits[s[i]&0xf])
			}
		}
		s = s[n:]
	}
	return string(out)
}

func beginsWithEscape(s string) bool {
	return len(s) >= 4 && s[:2] == `\x` && strings.Trim(s[2:4], hexDigits) == ""
}

// EscapeJSON returns doc as it is if it is UTF-8. Otherwise it applies [EscapeText]
// to each of its strings or, if doc is not JSON at all, makes one string of it.
func EscapeJSON(doc []byte) []byte {
	if utf8.Valid(doc) {
		return doc
	}
	if !json.Valid(doc) {
		return Quote(string(doc))
	}
	out := make([]byte, 0, len(doc)+16)
	for {
		start := bytes.IndexByte(doc, '"')
		if start < 0 {
			return append(out, doc...)
		}
		end := StringEnd(View(doc), start) + 1
		quoted := doc[start:end]
		if !utf8.Valid(quoted) {
			quoted = Quote(Parse(quoted).Str) // gjson keeps the bytes that encoding/json would replace
		}
		out = append(append(out, doc[:start]...), quoted...)
		doc = doc[end:]
	}
}
