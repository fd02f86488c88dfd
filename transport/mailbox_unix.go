//go:build unix

package transport

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// lockFile holds a lock on name until it is closed or this process dies.
func lockFile(name string) (io.Closer, error) {
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// Any other failure is a file system without locks, which still carries mail.
	if errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		file.Close()
		return nil, errMailboxInUse
	}
	return file, nil
}

// retract removes a file. If it succeeds, no rename of that file did.
func retract(name string) error { return os.Remove(name) }
