package framing

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
)

// between is what may separate two values: white space, NUL and the bytes of a
// byte-order mark.
var between = []byte(" \t\r\n\x00" + byteOrderMark)

// BareJSON sends JSON objects or arrays one after another, indented or not:
//
//	{"n":1}{"n":2}
//
// It counts brackets in one pass and checks nothing else, so that a value with
// a flaw inside, such as a bare NaN, is still delivered whole. It cannot carry
// other values, and a value cut short stalls the stream.
type BareJSON struct {
	// Max caps a message, in bytes. Zero means [DefaultMax].
	Max int
}

// ReadFrame implements [Framing].
func (j BareJSON) ReadFrame(r *bufio.Reader) ([]byte, error) {
	if err := skipToValue(r); err != nil {
		return nil, err
	}
	var msg []byte
	var scan brackets
	for {
		chunk, err := buffered(r)
		if err != nil {
			return nil, midFrame(err)
		}
		n, closed := scan.advance(chunk)
		if len(msg)+n > limit(j.Max) {
			return nil, tooLarge(limit(j.Max))
		}
		msg = extend(msg, chunk[:n])
		_, _ = r.Discard(n) // buffered bytes: cannot fail
		if closed {
			return msg, nil
		}
	}
}

// WriteFrame implements [Framing].
func (j BareJSON) WriteFrame(w io.Writer, msg []byte) error {
	if len(msg) > limit(j.Max) {
		return tooLarge(limit(j.Max))
	}
	value := bytes.TrimSpace(msg)
	if n, closed := new(brackets).advance(value); !closed || n < len(value) || !opens(value[0]) {
		return fmt.Errorf("%w: the message is not one JSON object or array", ErrMalformed)
	}
	_, err := w.Write(value)
	return err
}

func skipToValue(r *bufio.Reader) error {
	for {
		start, err := buffered(r)
		switch {
		case err != nil:
			return err
		case opens(start[0]):
			return nil
		case bytes.IndexByte(between, start[0]) < 0:
			return fmt.Errorf("%w: want a JSON object or array, got %q: %s",
				ErrMalformed, opening(start), cmp.Or(guess(start), "check the framing"))
		}
		_, _ = r.Discard(1)
	}
}

func opens(b byte) bool { return b == '{' || b == '[' }

// brackets follows the nesting of a value that arrives in pieces.
type brackets struct {
	depth           int
	quoted, escaped bool
}

// advance consumes chunk up to the end of the value, and reports how many bytes
// that took and whether the end was reached.
func (s *brackets) advance(chunk []byte) (n int, closed bool) {
	for i, b := range chunk {
		switch {
		case s.escaped:
			s.escaped = false
		case b == '"':
			s.quoted = !s.quoted
		case s.quoted:
			s.escaped = b == '\\'
		case opens(b):
			s.depth++
		case b == '}' || b == ']':
			s.depth--
			if s.depth == 0 {
				return i + 1, true
			}
		}
	}
	return len(chunk), false
}
