package jsonx

import (
	"bytes"
	"iter"
	"unsafe"
)

// MaxArguments is the most bytes that the arguments of one call may have.
const MaxArguments = 16 << 20

// Unquoted yields the position and value of each byte of text that is outside
// JSON strings. The text need not be valid.
func Unquoted(text string) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		for i := 0; i < len(text); i++ {
			if text[i] == '"' {
				i = StringEnd(text, i)
			} else if !yield(i, text[i]) {
				return
			}
		}
	}
}

// StringEnd returns the position of the quote that closes the string at start. If
// there is none, that is at or past the end of text.
func StringEnd(text string, start int) int {
	i := start + 1
	for ; i < len(text) && text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}

// TooDeep reports whether doc, valid or not, is nested more than limit levels
// deep. It guards code that recurses, such as gjson's validator.
func TooDeep(doc []byte, limit int) bool {
	// Counting is many times faster than the scan, and clears most documents.
	if bytes.Count(doc, []byte("{"))+bytes.Count(doc, []byte("[")) <= limit {
		return false
	}
	depth := 0
	for _, c := range Unquoted(View(doc)) {
		switch c {
		case '{', '[':
			depth++
			if depth > limit {
				return true
			}
		case '}', ']':
			depth--
		}
	}
	return false
}

// View returns doc as a string without copying it, so doc must not change meanwhile.
func View(doc []byte) string { return unsafe.String(unsafe.SliceData(doc), len(doc)) }
