// Package result shapes what a model reads: it selects from a result, compares two,
// cuts one into pages and holds the rest, and finds and scales images.
package result

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gamebridge/gamebridge/internal/clients"
	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// Page returns as much of text from offset on as fits after a notice, which
// next completes given the offset at which to go on. The notice is first, as a
// client that cuts again keeps the start.
func Page(text string, offset, limit int, next func(offset int) string) string {
	offset = runeStart(text, offset)
	room := headLines(text[offset:], clients.PageLines-outlineLines)
	if len(text)-offset <= min(limit, len(room)) {
		return text[offset:]
	}
	shape := ""
	if offset == 0 {
		shape = outline(text, "", min(limit/4, 2048))
	}
	notice := func(end int) string {
		return fmt.Sprintf("[Cut: this is bytes %d to %d of %d. %s%s]\n\n", offset, end, len(text), next(end), shape)
	}
	// However small the limit, the notice is whole and a reader gets further.
	head := jsonx.Head(room, max(limit-len(notice(len(text))), limit/4, 4))
	head = cmp.Or(head, text[offset:offset+1])
	return notice(offset+len(head)) + head
}

// outlineLines is more than an outline of 2048 bytes can have.
const outlineLines = 300

// headLines returns the first n lines of text.
func headLines(text string, n int) string {
	size := 0
	for line := range strings.Lines(text) {
		n--
		if n < 0 {
			break
		}
		size += len(line)
	}
	return text[:size]
}
