package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

// The mod's limits on a request.
const (
	maxRequestBytes = 10 << 20
	maxRequestDepth = 32
)

// newLink returns a link to the mod. It has no handshake and no heartbeat, since
// each would hold up the next call for a whole pause.
func newLink(addr string, p pace, opts link.Options) *link.Link {
	socket := transport.TCP(addr, acknowledging{framing.LittleEndian32})
	// The mod overlooks an ordinary close, and stays occupied for up to a minute.
	// It notices a reset.
	socket.Prepare = func(c net.Conn) error { return c.(*net.TCPConn).SetLinger(0) }
	poking := transport.Wrap(socket, func(_ context.Context, c transport.Conn) (transport.Conn, error) {
		return newPoker(c, p), nil
	})
	opts.MaxInFlight = 1
	return link.New(poking, newEnvelope(), &opts)
}

// acknowledging writes each request together with its acknowledgment. The mod
// takes whichever frame follows a request for one, so sending it early keeps the
// two sides in step even if the reply is late, stale or never comes.
type acknowledging struct{ framing.LengthPrefix }

func (acknowledging) WriteFrame(w io.Writer, msg []byte) error {
	frames := appendFrame(make([]byte, 0, len(msg)+48), msg)
	if len(msg) > 0 { // a poke is no request
		frames = appendFrame(frames, []byte(`{"id":`+gjson.GetBytes(head(msg), "id").Raw+`,"status":"received"}`))
	}
	_, err := w.Write(frames)
	return err
}

func appendFrame(dst, msg []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(msg))), msg...)
}

// head is enough of a message to hold its id and tell a heartbeat.
func head(msg []byte) []byte { return msg[:min(len(msg), 128)] }

// An envelope is the mod's message format.
type envelope struct{ link.Format }

func newEnvelope() envelope {
	return envelope{link.Format{
		IDKey: "id", MethodKey: "method", ParamsKey: "params", Result: "result",
		Failure: []link.Match{{Path: "error"}, {Path: "result.success", Value: false}},
		Ignore: []link.Match{
			{Path: "result.type", Value: heartbeatType}, // its id may be that of our request
			{Path: "id", Value: 0},                      // the complaint about a poke
		},
	}}
}

const heartbeatType = "server_heartbeat"

// Encode refuses what the mod could not parse. It would then read the
// acknowledgment as a request, and swallow the next real one.
func (e envelope) Encode(id json.RawMessage, req link.Request) ([]byte, error) {
	msg, err := e.Format.Encode(id, req)
	switch {
	case err != nil:
		return nil, err
	case len(msg) > maxRequestBytes:
		return nil, fmt.Errorf("the request has %d bytes and the mod takes %d; send less", len(msg), maxRequestBytes)
	case deeper(gjson.ParseBytes(msg), maxRequestDepth):
		return nil, fmt.Errorf("the mod takes arguments nested %d levels deep at most; flatten them", maxRequestDepth-1)
	}
	return msg, nil
}

// deeper reports whether v has more than the given levels of arrays and objects.
func deeper(v gjson.Result, levels int) bool {
	if v.Type != gjson.JSON {
		return false
	}
	if levels == 0 {
		return true
	}
	for _, child := range v.All() {
		if deeper(child, levels-1) {
			return true
		}
	}
	return false
}

func (e envelope) Decode(frame []byte) (link.Message, error) {
	msg, err := e.Format.Decode(frame)
	if msg.Err != nil && msg.Err.Message == "" {
		msg.Err.Message = "the mod reported success: false, and gave no reason"
	}
	return msg, err
}
