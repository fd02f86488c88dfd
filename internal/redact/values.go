package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// Values hides secrets that are known by value. A nil *Values hides nothing.
type Values struct {
	plain    []string
	forms    []string // in which they may stand in a text
	replacer *strings.Replacer
}

// NewValues returns nil if every secret is empty.
func NewValues(secrets ...string) *Values {
	var v Values
	var forms []string
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		v.plain = append(v.plain, secret)
		forms = append(forms, url.QueryEscape(secret), url.PathEscape(secret))
		for _, text := range append(besideStrayBytes(secret), secret) {
			forms = append(forms, text)
			for _, once := range escapes(text) {
				forms = append(append(forms, once), escapes(once)...)
			}
		}
	}
	if len(forms) == 0 {
		return nil
	}
	// The longest goes first, since one secret may begin another.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	pairs := []string{mark, mark} // so that hiding twice changes nothing
	v.forms = slices.Compact(forms)
	for _, form := range v.forms {
		pairs = append(pairs, form, mark)
	}
	v.replacer = strings.NewReplacer(pairs...)
	return &v
}

// besideStrayBytes returns s as [jsonx.EscapeText] writes it in text that is not
// UTF-8, which depends on whether a stray byte touches either end of it.
func besideStrayBytes(s string) []string {
	var forms []string
	for _, before := range []string{"\xff", "\xff "} {
		for _, after := range []string{"\xff", " \xff"} {
			text := jsonx.EscapeText(before + s + after)
			forms = append(forms, text[len(jsonx.EscapeText(before)):len(text)-len(jsonx.EscapeText(after))])
		}
	}
	return forms
}

// escapes returns s as it stands between the quotes of JSON and of Go.
func escapes(s string) []string {
	inJSON, inGo := string(jsonx.Quote(s)), strconv.Quote(s)
	return []string{inJSON[1 : len(inJSON)-1], inGo[1 : len(inGo)-1]}
}

// mayHold is a quick test that clears nearly every text. JSON has many ways to
// escape a character, so some escapes call for a closer look.
func (v *Values) mayHold(text string) bool {
	holds := func(part string) bool { return strings.Contains(text, part) }
	return v != nil && (holds(`\u`) || holds(`\/`) || slices.ContainsFunc(v.forms, holds))
}

// Text returns text with each secret hidden, whether plain or escaped.
func (v *Values) Text(text string) string {
	if !v.mayHold(text) {
		return text
	}
	return v.replacer.Replace(string(v.inStrings([]byte(text), true)))
}

// JSON returns doc with each secret hidden in its string values. Numbers and keys
// stay as they are, so the document keeps its shape.
func (v *Values) JSON(doc []byte) []byte {
	if v == nil || !v.mayHold(jsonx.View(doc)) {
		return doc
	}
	return v.inStrings(doc, false)
}

// Result is [Values.JSON] for text that is JSON, and [Values.Text] for any other.
func (v *Values) Result(text string) string {
	if v.mayHold(text) && json.Valid([]byte(text)) {
		return string(v.JSON([]byte(text)))
	}
	return v.Text(text)
}

func (v *Values) inStrings(doc []byte, keysToo bool) []byte {
	out := make([]byte, 0, len(doc))
	for len(doc) > 0 {
		n := tokenLen(doc)
		token := doc[:n]
		doc = doc[n:]
		if token[0] == '"' && (keysToo || !bytes.HasPrefix(bytes.TrimLeft(doc, space), []byte(":"))) {
			text := jsonx.Parse(token).Str
			if clean := v.replacer.Replace(text); clean != text {
				token = jsonx.Quote(clean)
			}
		}
		out = append(out, token...)
	}
	return out
}

// Piece is Text for one message of several, which a secret may straddle. It also
// hides three or more bytes of a secret at either end, behind a short header.
func (v *Values) Piece(text string) string {
	if v == nil {
		return text
	}
	const least, header = 3, 16
	text = v.Text(text)
	for _, secret := range v.plain {
		for n := len(secret) - 1; n >= least; n-- {
			if body := strings.TrimRight(text, "\x00"); strings.HasSuffix(body, secret[:n]) {
				text = body[:len(body)-n] + mark + text[len(body):]
			}
			if i := strings.Index(text[:min(len(text), header+n)], secret[len(secret)-n:]); i >= 0 {
				text = text[:i] + mark + text[i+n:]
			}
		}
	}
	return text
}
