package framing

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
)

// LittleEndian32 and BigEndian32 are the two usual length prefixes.
var (
	LittleEndian32 = LengthPrefix{Width: 4}
	BigEndian32    = LengthPrefix{Width: 4, BigEndian: true}
)

// LengthPrefix puts the unsigned length of each message before it. With
// [LittleEndian32], "hi" is:
//
//	02 00 00 00 68 69
type LengthPrefix struct {
	// Width is the size of the prefix, from 1 to 8 bytes. Zero means 4.
	Width int
	// BigEndian puts the most significant byte first.
	BigEndian bool
	// Max caps a message, in bytes. Zero means [DefaultMax].
	Max int
	// Inclusive makes the length count the prefix as well as the message.
	Inclusive bool
}

// Err reports a mistake in the settings.
func (p LengthPrefix) Err() error {
	_, err := p.width()
	return err
}

// ReadFrame implements [Framing].
func (p LengthPrefix) ReadFrame(r *bufio.Reader) ([]byte, error) {
	width, err := p.width()
	if err != nil {
		return nil, err
	}
	prefix, err := r.Peek(width)
	if err != nil {
		if len(prefix) > 0 {
			err = midFrame(err)
		}
		return nil, err
	}
	n, most := length(prefix, p.BigEndian), uint64(limit(p.Max))
	own := p.own(width)
	if n < own {
		return nil, fmt.Errorf("%w: the prefix % x is too small to count itself; check Inclusive and Width",
			ErrMalformed, prefix)
	}
	n -= own
	if n > most {
		cause := guess(prefix)
		if swapped := length(prefix, !p.BigEndian) - own; cause == "" && swapped <= most {
			cause = fmt.Sprintf("the other byte order gives %d bytes; try BigEndian: %t, or raise Max",
				swapped, !p.BigEndian)
		}
		return nil, fmt.Errorf("%w: the prefix % x claims %d bytes and the cap is %d: %s",
			ErrTooLarge, prefix, n, most, cmp.Or(cause, "check the framing and its Width, or raise Max"))
	}
	_, _ = r.Discard(width) // buffered bytes: cannot fail
	return readBody(r, int(n))
}

// WriteFrame implements [Framing].
func (p LengthPrefix) WriteFrame(w io.Writer, msg []byte) error {
	width, err := p.width()
	if err != nil {
		return err
	}
	n := uint64(len(msg)) + p.own(width)
	if len(msg) > limit(p.Max) {
		return tooLarge(limit(p.Max))
	}
	if n>>(8*width) != 0 {
		return fmt.Errorf("%w: a prefix of %d bytes cannot count to %d; send less", ErrTooLarge, width, n)
	}
	frame := make([]byte, width, width+len(msg))
	for i := range frame {
		frame[i] = byte(n >> (8 * i))
	}
	if p.BigEndian {
		slices.Reverse(frame)
	}
	_, err = w.Write(append(frame, msg...))
	return err
}

func (p LengthPrefix) width() (int, error) {
	if p.Width < 0 || p.Width > 8 {
		return 0, fmt.Errorf("LengthPrefix.Width is %d; it counts bytes, from 1 to 8", p.Width)
	}
	return cmp.Or(p.Width, 4), nil
}

// own returns how much of the length is the prefix.
func (p LengthPrefix) own(width int) uint64 {
	if p.Inclusive {
		return uint64(width)
	}
	return 0
}

func length(prefix []byte, bigEndian bool) (n uint64) {
	for i, b := range prefix {
		if bigEndian {
			i = len(prefix) - 1 - i
		}
		n |= uint64(b) << (8 * i)
	}
	return n
}
