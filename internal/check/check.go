// Package check holds the assertions that the library's tests share.
package check

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// Equal checks that two values are the same.
func Equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %.500s, want %.500s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// Says checks that a string or an error has all the given parts.
func Says(t testing.TB, got any, parts ...string) {
	t.Helper()
	text := fmt.Sprint(got)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.2000q", part, text)
		}
	}
}

// Omits checks that a string or an error has none of the given parts.
func Omits(t testing.TB, got any, parts ...string) {
	t.Helper()
	text := fmt.Sprint(got)
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in %.2000q", part, text)
		}
	}
}

// Eventually waits until a condition holds. Its limit of a minute is reached only
// if the code is wrong.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("still waiting for %s", what)
		}
	}
}
