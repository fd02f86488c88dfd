package transport

import "syscall"

// Read sets the option each time, because Linux keeps turning it off.
func (c quickAck) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	if raw, err := c.SyscallConn(); err == nil { // a failure costs only time
		_ = raw.Control(func(fd uintptr) {
			_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1)
		})
	}
	return n, err
}
