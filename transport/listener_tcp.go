package transport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"
)

func (l *Listener) serveTCP() {
	screening := make(chan struct{}, maxScreened)
	for {
		conn, err := l.port.Accept()
		if err != nil {
			select {
			case <-l.ctx.Done():
				return
			case <-time.After(100 * time.Millisecond): // out of descriptors, say
				continue
			}
		}
		screening <- struct{}{}
		serial := l.serial.Add(1)
		l.running.Go(func() { l.receive(conn, serial, screening) })
	}
}

// receive admits a connection or turns it away. It frees a place in screening as
// soon as the connection has been checked.
func (l *Listener) receive(conn net.Conn, serial uint64, screening <-chan struct{}) {
	ctx, cancel := context.WithTimeout(l.ctx, screenTime)
	defer cancel()
	c := &screenedConn{streamConn: newStreamConn(conn, l.Framing)}
	err := prepare(ctx, c, "the framing's ReadFrame", func() error { return l.screen(conn, c) })
	<-screening

	candidate := &accepted{Conn: c, serial: serial}
	if err == nil && !c.vetted && l.inUse() {
		candidate.staleAt.Store(new(time.Time)) // until it speaks, any other may replace it
		l.standby.Store(serial)
		for err == nil && !c.vetted && l.inUse() {
			err = l.screen(conn, c)
			if l.standby.Load() != serial && !c.vetted {
				err = io.EOF
			}
		}
	}
	if err == nil {
		l.admit(candidate, conn.RemoteAddr().String())
		return
	}
	c.Close()
	if !errors.Is(err, io.EOF) { // which is a port check
		l.refuse(err)
	}
}

// screen keeps strangers from taking the game's place.
func (l *Listener) screen(conn net.Conn, c *screenedConn) error {
	if l.Token != "" {
		// Read through a small window, so that a stranger cannot make us hold
		// a large frame, then put back what was read past the token.
		window := bufio.NewReader(io.LimitReader(conn, int64(len(l.Token))+1024))
		token, err := l.Framing.ReadFrame(window)
		if errors.Is(err, io.EOF) {
			return err
		} else if err != nil || !l.isToken(string(token)) {
			return errors.New("its first message was not the token")
		}
		c.in.Reset(io.MultiReader(window, conn))
		c.vetted = true
		return nil
	}
	// A web page sends its request, and a port check hangs up, at once. A game
	// may have nothing to say yet.
	_ = conn.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	if err := c.vet(); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return conn.SetReadDeadline(time.Time{})
}

// A screenedConn delivers nothing from a browser, however late its request comes:
// any web page can post text to a loopback port.
type screenedConn struct {
	*streamConn
	vetted bool
}

func (c *screenedConn) Receive() ([]byte, error) {
	if err := c.vet(); err != nil {
		return nil, err
	}
	return c.streamConn.Receive()
}

func (c *screenedConn) vet() error {
	if c.vetted {
		return nil
	}
	if _, err := c.in.Peek(1); err != nil {
		return err
	}
	start, _ := c.in.Peek(c.in.Buffered())
	for _, request := range []string{"GET /", "POST /", "HEAD /", "OPTIONS /"} {
		if bytes.HasPrefix(start, []byte(request)) {
			return errors.New("it spoke HTTP; for a WebSocket game, leave the listener's Framing unset")
		}
	}
	c.vetted = true
	return nil
}
