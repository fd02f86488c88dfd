package console

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

var backslashes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// quote makes text one argument in the place of s, or says why it cannot be.
func (s slot) quote(text string, d *Dialect) (string, error) {
	if err := refuse(text, "no command may hold", func(r rune) bool {
		return unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp) || strings.ContainsRune(d.Forbidden, r)
	}); err != nil {
		return "", err
	}
	special := func(r rune) bool {
		return d.isSeparator(r) || r > unicode.MaxASCII || !wordByte(byte(r)) && !strings.ContainsRune("-+.", r)
	}
	switch {
	case s.place == whole, text != "" && !strings.ContainsFunc(text, special):
		return text, nil
	case text == "" && s.rest && s.place == alone:
		return "", nil
	case text == "" && (s.place == inWord || d.Quote == ""):
		return "", errors.New("cannot be empty")
	case s.place == inWord || s.place == inQuotes && d.Quote == "":
		return text, refuse(text, "could change the text around it; use letters, digits and _-+. alone", special)
	case d.Quote == "":
		if err := refuse(text, "would start a second command", d.isSeparator); err != nil || s.rest {
			return text, err
		}
		return text, refuse(text, "would change where the argument ends, as this console has no quoting",
			func(r rune) bool {
				return unicode.IsSpace(r) || r == '"' || r == '\\'
			})
	case strings.HasSuffix(text, `\`):
		// Some consoles read \" as an escaped quote even after another backslash.
		return "", errors.New("ends with a backslash, which would leave its quotes open")
	case d.Quote == "backslash":
		text = backslashes.Replace(text)
	case strings.Contains(text, `"`):
		return "", errors.New("holds a double quote, which this console cannot escape")
	}
	if s.place == inQuotes {
		return text, nil
	}
	return `"` + text + `"`, nil
}

func (d *Dialect) isSeparator(r rune) bool { return strings.ContainsRune(d.Separators, r) }

// split parts text at the separators that are outside the console's quotes.
func (d *Dialect) split(text string) (commands []string) {
	start, quoted, escaped := 0, false, false
	for i, r := range text {
		switch {
		case escaped:
			escaped = false
		case r == '\\' && quoted && d.Quote == "backslash":
			escaped = true
		case r == '"' && d.Quote != "":
			quoted = !quoted
		case d.isSeparator(r) && !quoted:
			commands, start = append(commands, text[start:i]), i+utf8.RuneLen(r)
		}
	}
	return append(commands, text[start:])
}

// refuse names the first bad character of text, if there is one.
func refuse(text, why string, bad func(rune) bool) error {
	for _, r := range text {
		if bad(r) {
			return fmt.Errorf("holds %q, which %s", r, why)
		}
	}
	return nil
}
