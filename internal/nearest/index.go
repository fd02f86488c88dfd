package nearest

import "strings"

// An Index finds the known name of which another is a typo. It is stricter than
// [Name], and its cost does not grow with the number of names.
type Index struct{ spellings, typos map[string]string }

// NewIndex returns an index of the known names.
func NewIndex(known []string) Index {
	x := Index{map[string]string{}, map[string]string{}}
	for _, name := range known {
		forms := forms(name)
		for _, form := range forms {
			x.typos[form] = name
		}
		if _, taken := x.spellings[forms[0]]; taken {
			name = "" // Neither can be assumed.
		}
		x.spellings[forms[0]] = name
	}
	return x
}

// Find returns the known name that was probably meant, or "". It is sure if the
// two differ only in letter case and separators. Otherwise a letter was added,
// dropped, changed or moved, in a name of five or more.
func (x Index) Find(name string) (meant string, sure bool) {
	if len(name) > maxName {
		return "", false
	}
	forms := forms(name)
	if meant := x.spellings[forms[0]]; meant != "" {
		return meant, true
	}
	for _, form := range forms {
		if meant := x.typos[form]; meant != "" {
			return meant, false
		}
	}
	return "", false
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// forms returns name without case and separators, and then that less each
// letter in turn. Short names are too often a letter apart by design.
func forms(name string) []string {
	name = separators.Replace(strings.ToLower(name))
	forms := []string{name}
	for i := 0; i < len(name) && len(name) >= 5; i++ {
		forms = append(forms, name[:i]+name[i+1:])
	}
	return forms
}
