package schema

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// readTag returns a field's jsonschema tag either as prose, which is how the MCP
// Go SDK reads all such tags, or as rules. A tag with anything in it that may have
// been meant as a rule counts as rules, so that a slip is reported and not published.
func readTag(tags reflect.StructTag) (prose, rules string) {
	tag := tags.Get("jsonschema")
	if strings.TrimSpace(tag) == "" || holdsRule(tag) {
		return "", tag
	}
	return tag, ""
}

var (
	// assignment matches WORD= where a rule would stand. The SDK too refuses a tag that begins so.
	assignment = regexp.MustCompile(`(^|,)([A-Za-z_][\w-]*)?=`)
	// spacedRule finds the key of a rule after a space or a semicolon: "The count, minimum=1".
	spacedRule = regexp.MustCompile(`[\s;](\w+)=`)
	// oddRule finds the key of a first rule in another syntax: "minimum: 1", "minimum>=1", "max 10".
	oddRule = regexp.MustCompile(`^\s*(?:(\w+)\s*[=<>]|([a-z]\w*)(?:\s*:|\s+-?[\d.]+\s*(?:,|$)))`)
)

// flags are the rules that take no value, here or in other libraries.
var flags = []string{
	"-", "required", "nullable", "uniqueItems", "optional", "omitempty", "readOnly", "writeOnly", "deprecated",
}

func holdsRule(tag string) bool {
	if assignment.MatchString(tag) {
		return true
	}
	keys := tagKeys()
	for _, match := range append(spacedRule.FindAllStringSubmatch(tag, -1), oddRule.FindAllStringSubmatch(tag, 1)...) {
		if resembles(strings.Join(match[1:], ""), keys) {
			return true
		}
	}
	for part := range strings.SplitSeq(strings.TrimSpace(tag), ",") {
		if strings.HasPrefix(part, " ") { // A sentence has a space after a comma, and a list of rules has none.
			continue
		}
		words := strings.Fields(strings.ReplaceAll(part, ";", " "))
		ordinary := slices.ContainsFunc(words, func(word string) bool { return !resembles(word, flags) })
		if slices.Contains(keys, part) || len(words) > 0 && !ordinary {
			return true
		}
	}
	return false
}

// resembles reports whether word is one of names, the start of one, or a slip for
// one. It is stricter than package nearest, to which "time" is close to "title".
func resembles(word string, names []string) bool {
	word = strings.ToLower(word)
	return slices.ContainsFunc(names, func(name string) bool {
		name = strings.ToLower(name)
		shortened := len(word) >= 3 && strings.HasPrefix(name, word)
		return shortened || levenshtein.ComputeDistance(word, name) <= (len(name)+1)/4
	})
}
