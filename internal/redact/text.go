package redact

import (
	"regexp"
	"strings"
)

var (
	// setting finds the name in name=value, name: value and --name value.
	setting = regexp.MustCompile(`--[\w.-]+ +|[\w.-]+'?[ \t]*[=:][ \t]*`)
	// value is what follows it: quoted, or a word with any scheme before it.
	value    = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"?|'[^']*'?|(?i:(?:bearer|basic) +)?\S+)`)
	userInfo = regexp.MustCompile(`://[^/\s@]+@`)
)

// Text is like [JSON] for text of any kind, such as a line of a program's log.
// It also hides every known secret, those written as name=value, name: value or
// --name value, and the user and password of a URL.
func Text(text string) string {
	text = userInfo.ReplaceAllString(string(JSON([]byte(InLogs().Text(text)))), "://")
	var out strings.Builder
	for {
		at := setting.FindStringIndex(text)
		if at == nil {
			return out.String() + text
		}
		name := text[at[0]:at[1]]
		out.WriteString(text[:at[1]])
		text = text[at[1]:]
		if !isSecret([]byte(name)) {
			continue
		}
		if secret := value.FindString(text); secret != "" {
			out.WriteString(hidden)
			text = text[len(secret):]
		}
	}
}
