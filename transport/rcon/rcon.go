// Package rcon makes calls to a game over Source RCON, the remote console of
// Minecraft, Factorio, the Source engine and many other servers.
//
// Calls are as in package [console]: the method is a command template, and the
// result is the server's text. One command is in flight at a time, since several
// servers lose or refuse packets that arrive together.
//
// A packet is a 32-bit little-endian length, an id, a type, a body and two NULs:
//
//	0c 00 00 00  03 00 00 00  02 00 00 00  68 69  00 00
package rcon

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/console"
	"github.com/gamebridge/gamebridge/transport/link"
)

// Settings describe a server. With no Password, each call fails with [link.ErrPassword],
// so that a program can still list its tools.
type Settings struct {
	// Dialect is as for any console, but a MaxCommand of zero means 1446 bytes,
	// which is the most that some servers read.
	console.Dialect

	// Password is added to the link's secrets. A refusal is [link.ErrPassword].
	Password string
	// End says where a reply ends, which the protocol leaves open:
	//
	//   - "command", the default: once the first packet has come, an empty command
	//     is sent, and the reply ends with the answer to that.
	//   - "response": the same with an empty response packet, which some mirror.
	//   - "single": a reply is one packet. Use it only if the server never splits one.
	//   - "quiet": a reply ends when no packet has followed it for Quiet.
	End string
	// Quiet goes with the End "quiet". Zero means 300 ms.
	Quiet time.Duration
	// AnyID takes packets as output whatever their ids, for a server that does not
	// echo them. It needs the End "single" or "quiet".
	AnyID bool
}

// The types of packet. A verdict comes from the server, and a command goes to it.
const (
	typeResponse = 0
	typeCommand  = 2
	typeVerdict  = 2
	typeLogin    = 3
)

// login is the method of the first call on a connection. No template can be it.
const login = "\n"

// New returns a link to the server at addr, given as host:port, or every mistake in
// the settings. It does no I/O. Unless opts says otherwise, a late reply is drained
// for 5 s. A Handshake in opts runs after the login.
func New(addr string, settings Settings, opts *link.Options) (*link.Link, error) {
	settings.MaxCommand = cmp.Or(max(settings.MaxCommand, 0), 1446)
	settings.End = cmp.Or(settings.End, "command")
	commands, err := console.NewCommands(settings.Dialect)
	if err = errors.Join(err, settings.check()); err != nil {
		return nil, err
	}
	o := *cmp.Or(opts, new(link.Options))
	o.Secrets = append(slices.Clip(o.Secrets), settings.Password)
	o.Drain = cmp.Or(o.Drain, 5*time.Second)
	o.Hint = cmp.Or(o.Hint, "Start the game's server with RCON on, "+
		"and check that the port is RCON's and not the game's.")
	then := o.Handshake
	o.Handshake = func(ctx context.Context, s *link.Session) error {
		if settings.Password == "" {
			return fmt.Errorf("%w: none was given", link.ErrPassword)
		}
		_, err := s.Call(ctx, link.Request{Method: login})
		if errors.Is(err, link.ErrDropped) {
			return fmt.Errorf("%w: it hung up in answer to the login, which usually means a wrong one",
				link.ErrPassword)
		} else if err != nil || then == nil {
			return err
		}
		return then(ctx, s)
	}
	l := link.New(transport.TCP(addr, framing.LittleEndian32), &envelope{Commands: commands, settings: settings}, &o)
	if err := l.Err(); err != nil {
		return nil, err
	}
	return l, nil
}

func (s *Settings) check() error {
	marked := s.End == "command" || s.End == "response"
	switch {
	case !marked && s.End != "single" && s.End != "quiet":
		return fmt.Errorf(`rcon: End is %q; want "command", "response", "single" or "quiet"`, s.End)
	case marked && s.AnyID:
		return errors.New(`rcon: AnyID needs the End "single" or "quiet"`)
	case s.Quiet != 0 && s.End != "quiet":
		return errors.New(`rcon: Quiet needs the End "quiet"`)
	}
	return nil
}

// An envelope runs in lockstep, and uses ids only to tell a reply from its marker
// and from strays.
type envelope struct {
	*console.Commands
	settings Settings
	serial   atomic.Uint32
}

func (*envelope) ID(uint64) json.RawMessage { return nil }

func (e *envelope) Encode(id json.RawMessage, req link.Request) ([]byte, error) {
	plan, err := e.Plan(id, req)
	return plan.Message, err
}

// Decode reads a packet that belongs to no reply.
func (*envelope) Decode(frame []byte) (link.Message, error) {
	_, err := unpack(frame)
	return link.Message{Kind: link.KindNoise}, err
}

// Plan implements [link.Planner].
func (e *envelope) Plan(_ json.RawMessage, req link.Request) (link.Plan, error) {
	s := &e.settings
	id := e.serial.Add(2)%(math.MaxInt32-1) + 1 // and the next for the marker; both are positive
	if req.Method == login {
		return link.Plan{Message: packet{id, typeLogin, []byte(s.Password)}.pack(), Decode: verdict}, nil
	}
	plan, err := e.Commands.Plan(req)
	if err != nil {
		return plan, err
	}
	plan.Message = packet{id, typeCommand, plan.Message}.pack()
	kind := link.KindPart
	switch s.End {
	case "command":
		plan.Marker = packet{id + 1, typeCommand, nil}.pack()
		plan.MarkerWaits = true
	case "response":
		plan.Marker = packet{id + 1, typeResponse, nil}.pack()
		plan.MarkerWaits = true
	case "single":
		kind = link.KindEnd
	case "quiet":
		plan.Quiet = cmp.Or(max(s.Quiet, 0), 300*time.Millisecond)
	}
	plan.Decode = func(frame []byte) (link.Message, error) {
		switch p, err := unpack(frame); {
		case err != nil:
			return link.Message{}, err
		case p.id == id || s.AnyID:
			return link.Message{Kind: kind, Data: p.body}, nil
		case p.id == id+1 && plan.Marker != nil:
			return link.Message{Kind: link.KindEnd}, nil
		}
		return link.Message{Kind: link.KindNoise}, nil
	}
	return plan, nil
}

// verdict reads the answer to a login, before which some servers send an empty response.
func verdict(frame []byte) (link.Message, error) {
	p, err := unpack(frame)
	if p.kind != typeVerdict {
		return link.Message{Kind: link.KindNoise}, err
	}
	return link.Message{Kind: link.KindEnd}, err
}

type packet struct {
	id, kind uint32
	body     []byte
}

func (p packet) pack() []byte {
	frame := binary.LittleEndian.AppendUint32(make([]byte, 0, len(p.body)+10), p.id)
	return append(append(binary.LittleEndian.AppendUint32(frame, p.kind), p.body...), 0, 0)
}

func unpack(frame []byte) (packet, error) {
	if len(frame) < 8 {
		return packet{}, errors.New("it is too short for an RCON packet")
	}
	p := packet{
		binary.LittleEndian.Uint32(frame), binary.LittleEndian.Uint32(frame[4:]), bytes.TrimRight(frame[8:], "\x00"),
	}
	if p.id == math.MaxUint32 { // -1
		return packet{}, fmt.Errorf("%w; check it", link.ErrPassword)
	}
	return p, nil
}
