// Package stdio makes the standard streams fit to carry a protocol.
package stdio

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
)

// ClaimStdout returns the real standard output. What the rest of the process
// writes there afterwards goes to standard error.
func ClaimStdout() *os.File { return claimed() }

var claimed = sync.OnceValue(func() *os.File {
	diverted, os.Stdout = os.Stdout, os.Stderr
	return divert(diverted)
})

// diverted is kept, or the collector would close it and free its descriptor for
// the next socket.
var diverted *os.File

// Interruptible returns a reader of r whose Close wakes a blocked Read and
// leaves r open. Unless r is a pipe or a socket, a goroutine goes on waiting for
// r's next byte. It is told of w, the other direction, as the two may be one file.
func Interruptible(r io.Reader, w io.Writer) io.ReadCloser {
	if f, ok := r.(*os.File); ok && !sameFile(f, w) {
		if polled := poll(f); polled != nil {
			return polled
		}
	}
	pr, pw := io.Pipe()
	go func() {
		_, err := io.Copy(pw, r)
		pw.CloseWithError(err)
	}()
	return pr
}

// sameFile reports whether a change to the mode of f would make writes to w fail
// when they have to wait.
func sameFile(f *os.File, w io.Writer) bool {
	out, ok := w.(*os.File)
	if !ok {
		return false
	}
	a, errA := f.Stat()
	b, errB := out.Stat()
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// Gone reports whether a write to w failed with err because its reader has left.
func Gone(w io.Writer, err error) bool {
	return Unread(w) || errors.Is(err, io.ErrClosedPipe) || errors.Is(err, syscall.EPIPE) ||
		errors.Is(err, syscall.ECONNRESET)
}

// control avoids File.Fd, which can make a file blocking.
func control(f *os.File, use func(fd uintptr)) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(use) // it fails only on a closed file, and then use is not called
	}
}
