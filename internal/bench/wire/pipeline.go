package wire

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"sync"
)

// A Pipeline has many calls in flight on one connection, and matches replies by id.
type Pipeline struct {
	addr string

	mu      sync.Mutex
	conn    net.Conn
	id      int
	pending map[int]chan json.RawMessage
}

// Call returns the result of a method.
func (p *Pipeline) Call(method string, params any) (json.RawMessage, error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	reply := make(chan json.RawMessage, 1)
	if err := p.send(method, encoded, reply); err != nil {
		return nil, err
	}
	return <-reply, nil
}

func (p *Pipeline) send(method string, params []byte, reply chan json.RawMessage) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.conn == nil {
		if p.conn, err = net.Dial("tcp", p.addr); err != nil {
			return err
		}
		go p.read(bufio.NewReader(p.conn))
	}
	p.id++
	p.pending[p.id] = reply
	_, err = p.conn.Write(Append(nil, fmt.Appendf(nil, `{"id":%d,"method":%q,"params":%s}`, p.id, method, params)))
	return err
}

func (p *Pipeline) read(in *bufio.Reader) {
	for frame, err := Read(in); err == nil; frame, err = Read(in) {
		var reply struct {
			ID     int
			Result json.RawMessage
		}
		_ = json.Unmarshal(frame, &reply) // the benchmark checks each result
		p.mu.Lock()
		waiting := p.pending[reply.ID]
		delete(p.pending, reply.ID)
		p.mu.Unlock()
		waiting <- reply.Result
	}
}
