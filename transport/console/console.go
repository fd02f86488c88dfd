// Package console makes calls to a game's text console.
//
// [New] builds a link from [Settings], which say how to log in and where a reply
// ends. A call's method is a command template, its parameters are an object with
// the arguments, and its result is the console's text as a JSON string.
//
//	give {player} {item} {count?}   each is one argument; ? makes a last one optional
//	say {text...}                   the rest of the command, which may hold spaces
//	{command}                       a raw command: see [Raw]
//
// An argument is quoted by the console's rule or refused. It never starts a second
// command or shifts its neighbours. Templates come from the bridge's author: pass
// other text as an argument, never as the method.
package console

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gamebridge/gamebridge/internal/unwrap"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

// Settings describe a console. A pattern is a Go regular expression, and is tried
// on one line, without its colour codes. One of Marker, End and Quiet is required.
type Settings struct {
	Dialect

	// Password takes the place of {password} in Login.Command, Prefix and Marker.
	// It is added to the link's secrets.
	Password string
	// Login, if it has a Command, runs on each connection.
	Login Login
	// Prefix goes before each command, such as "rcon {password} ".
	Prefix string
	// Header, if set, starts each message that carries output. The rest of such a
	// message is a piece of text, not a line, and patterns that end a reply or pick
	// out events are tried on whole messages. With a Marker, a command that draws no
	// such message, not even an empty one, counts as lost.
	Header string

	// Marker is a harmless command, such as "echo {id}", that is sent after each
	// one. The reply ends when it is answered. {id} is new and random for each call.
	Marker string
	// MarkerReply is the pattern of that answer. It holds {id} if Marker does.
	MarkerReply string
	// Begin sends the marker before each command too, for a console that also
	// carries the game's log. The reply is what lies between the two answers.
	Begin bool
	// End is the pattern of a reply's last line. If the framing already ends
	// replies, so that one message is one reply, use "^".
	End string
	// Quiet ends a reply when nothing has followed it for so long. A game that
	// pauses gets its reply cut short, and a silent command times out.
	Quiet time.Duration
	// Replies lists the commands whose replies differ. The first match counts.
	Replies []Reply

	// Events maps the name of an event to the pattern of its line, which is then no
	// part of any reply. Any other line outside a reply is the event "output".
	Events map[string]string
}

// A Login is how a console takes its password. A refusal is [link.ErrPassword].
type Login struct {
	// Command is sent as it is, with no prefix, such as "{password}".
	Command string
	// Accepted is the pattern of the line that admits us, and a game that hangs up
	// before it has refused. If it is empty, the answer to the Marker admits us.
	Accepted string
	// Refused is the pattern of the line that reports a wrong password.
	Refused string
}

// A Reply describes the replies to some commands. If it sets End, Quiet or None,
// the Marker, End and Quiet of the [Settings] do not apply to them.
type Reply struct {
	// Match is the pattern of those commands.
	Match string
	// End is the pattern of the reply's last line.
	End string
	// Quiet is like [Settings.Quiet].
	Quiet time.Duration
	// None says that there is no reply, so the call ends once it is sent.
	None bool
	// Progress is the pattern of lines that are reports, and no part of the reply.
	Progress string
	// Cancel is the command that ends the work early if the call is given up.
	Cancel string
}

// New returns a link to the console at t, or every mistake in the settings. It does
// no I/O. Unless opts says otherwise, a late reply is drained for 5 s. A Handshake
// in opts runs after the login.
func New(t transport.Transport, settings Settings, opts *link.Options) (*link.Link, error) {
	c, err := compile(settings)
	if err != nil {
		return nil, err
	}
	o := *cmp.Or(opts, new(link.Options))
	// Taking out colour codes may change a password that the console prints.
	o.Secrets = append(slices.Clip(o.Secrets), c.Password, c.colors.cut(c.Password))
	o.Drain = cmp.Or(o.Drain, 5*time.Second)
	if d, ok := unwrap.As[transport.Describer](t); !ok || d.Traits().Hint == "" {
		o.Hint = cmp.Or(o.Hint, "Start the game's server with its remote console on, and check the address.")
	}
	then := o.Handshake
	o.Handshake = func(ctx context.Context, s *link.Session) error {
		if err := c.logIn(ctx, s); err != nil || then == nil {
			return err
		}
		return then(ctx, s)
	}
	l := link.New(t, c, &o)
	if err := l.Err(); err != nil {
		return nil, err
	}
	return l, nil
}

// greeting is the method of the first call on a connection. No template can be it.
const greeting = "\n"

// logIn also sends a lone marker, which clears away the console's banner.
func (c *console) logIn(ctx context.Context, s *link.Session) error {
	switch {
	case c.Password == "" && strings.Contains(c.Login.Command+c.Prefix+c.Marker, "{password}"):
		return fmt.Errorf("%w: none was given", link.ErrPassword)
	case c.Login.Command == "" && c.Marker == "":
		return nil
	}
	_, err := s.Call(ctx, link.Request{Method: greeting})
	if errors.Is(err, link.ErrDropped) && c.Login.Accepted != "" {
		return fmt.Errorf("%w: it hung up in answer to the login, which usually means a wrong one", link.ErrPassword)
	}
	if errors.Is(err, context.DeadlineExceeded) && c.Login.Accepted == "" {
		return fmt.Errorf("no line matched %q in answer to the marker %q (the debug log shows what came): %w",
			c.MarkerReply, c.Marker, err)
	}
	return err
}

// A console is the envelope of a link made by New.
type console struct {
	Settings
	*Commands
	accepted, refused pattern
	usual             reply
	replies           []reply
	events            []event
	nonce             string // starts each {id}
}

func (c *console) ID(uint64) json.RawMessage { return nil }

func (c *console) Encode(id json.RawMessage, req link.Request) ([]byte, error) {
	plan, err := c.Plan(id, req)
	return plan.Message, err
}
