package schema

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// bound holds a number to the range of its Go type. Ranges of 64 bits are
// checked but not published: they tell a model nothing, and clients round them.
func bound(n *node, t reflect.Type) {
	switch t.Kind() {
	case reflect.String, reflect.Bool:
	case reflect.Float32, reflect.Float64:
		n.fits = func(raw []byte) string {
			if _, err := strconv.ParseFloat(string(raw), t.Bits()); err != nil {
				return fmt.Sprintf("a number that fits a %d-bit float", t.Bits())
			}
			return ""
		}
	default:
		n.fits = integerFits(t)
		low, high := integerRange(t)
		narrow := t.Bits() < 64 && t.Kind() != reflect.Int && t.Kind() != reflect.Uint
		if n.rules["minimum"] == "" && (narrow || low == 0) {
			n.setRule("minimum", strconv.FormatInt(low, 10))
		}
		if n.rules["maximum"] == "" && narrow {
			n.setRule("maximum", strconv.FormatUint(high, 10))
		}
	}
}

func integerRange(t reflect.Type) (low int64, high uint64) {
	unused := 64 - t.Bits()
	if strings.HasPrefix(t.Kind().String(), "u") {
		return 0, math.MaxUint64 >> unused
	}
	return math.MinInt64 >> unused, math.MaxInt64 >> unused
}

func integerFits(t reflect.Type) func([]byte) string {
	low, high := integerRange(t)
	return func(raw []byte) string {
		var err error
		if low == 0 {
			_, err = strconv.ParseUint(string(raw), 10, t.Bits())
		} else {
			_, err = strconv.ParseInt(string(raw), 10, t.Bits())
		}
		if err != nil {
			return fmt.Sprintf("an integer (at least %d, at most %d)", low, high)
		}
		return ""
	}
}

// decodes tries a value, set between before and after, on encoding/json.
func decodes(t reflect.Type, before, after string) func([]byte) string {
	return func(raw []byte) (wanted string) {
		defer func() {
			if p := recover(); p != nil {
				wanted = "a value that can be read (" +
					shorten(fmt.Sprintf("decoding %v panicked: %v", t, p), maxListed) + ")"
			}
		}()
		if err := jsonx.Decode([]byte(before+string(raw)+after), reflect.New(t).Interface()); err != nil {
			return "a value that can be read (" + shorten(err.Error(), maxListed) + ")"
		}
		return ""
	}
}
