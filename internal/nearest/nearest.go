// Package nearest finds the name that someone probably meant.
package nearest

import (
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// maxName keeps a huge name from costing quadratic time.
const maxName = 256

// Name returns the member of known that is most like name, or "" if none is
// close enough to be a likely typo.
func Name(name string, known []string) string {
	if name == "" || len(name) > maxName {
		return ""
	}
	name = strings.ToLower(name)
	best, least := "", 0
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		shortened := len(name) > 1 && strings.Contains(lower, name)
		lengthened := len(lower) > 1 && strings.Contains(name, lower)
		alike := distance <= max(utf8.RuneCountInString(name), utf8.RuneCountInString(lower))/2 || shortened ||
			lengthened
		if alike && (best == "" || distance < least) {
			best, least = candidate, distance
		}
	}
	return best
}
