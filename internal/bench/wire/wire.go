// Package wire is the least that a program needs to call the benchmark's game:
// with no deadline and no reconnection.
package wire

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
)

// A Client dials on its first call. It sends one call at a time, and the others wait
// in the order in which they came, as they do in a link.
type Client struct {
	addr string
	turn chan struct{} // a mutex would let a later call overtake
	conn net.Conn
	in   *bufio.Reader
	id   int
}

// NewClient returns a client of the game at a host:port.
func NewClient(addr string) *Client { return &Client{addr: addr, turn: make(chan struct{}, 1)} }

// A Caller returns the result of a method.
type Caller interface {
	Call(method string, params any) (json.RawMessage, error)
}

// Open returns a [Pipeline] if the variable BENCH_IN_FLIGHT is "many", and otherwise a [Client].
func Open(addr string) Caller {
	if os.Getenv("BENCH_IN_FLIGHT") == "many" {
		return &Pipeline{addr: addr, pending: map[int]chan json.RawMessage{}}
	}
	return NewClient(addr)
}

// Call returns the result of a method.
func (c *Client) Call(method string, params any) (json.RawMessage, error) {
	frame, err := c.Exchange(method, params)
	if err != nil {
		return nil, err
	}
	var reply struct{ Result json.RawMessage }
	err = json.Unmarshal(frame, &reply)
	return reply.Result, err
}

// Exchange sends a request and its acknowledgment, and returns the whole reply.
func (c *Client) Exchange(method string, params any) (_ []byte, err error) {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if c.conn == nil {
		if c.conn, err = net.Dial("tcp", c.addr); err != nil {
			return nil, err
		}
		c.in = bufio.NewReader(c.conn)
	}
	encoded, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	c.id++
	out := Append(nil, fmt.Appendf(nil, `{"id":%d,"method":%q,"params":%s}`, c.id, method, encoded))
	if _, err := c.conn.Write(Append(out, fmt.Appendf(nil, `{"id":%d,"status":"received"}`, c.id))); err != nil {
		return nil, err
	}
	return Read(c.in)
}

// Append adds a frame to dst.
func Append(dst, msg []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(msg))), msg...)
}

// Read returns the next frame.
func Read(in io.Reader) ([]byte, error) {
	var size [4]byte
	if _, err := io.ReadFull(in, size[:]); err != nil {
		return nil, err
	}
	msg := make([]byte, binary.LittleEndian.Uint32(size[:]))
	_, err := io.ReadFull(in, msg)
	return msg, err
}
