package console

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/transport/link"
)

// Plan implements [link.Planner].
func (c *console) Plan(_ json.RawMessage, req link.Request) (link.Plan, error) {
	if req.Method == greeting {
		return c.greet(), nil
	}
	plan, err := c.Commands.Plan(req)
	if err != nil {
		return plan, err
	}
	command := string(plan.Message)
	x := &exchange{console: c, reply: c.usual}
	if i := slices.IndexFunc(c.replies, func(r reply) bool { return r.match.in(command) }); i >= 0 {
		x.reply = c.replies[i]
	}
	prefix := c.fill(c.Prefix, "")
	plan.Message, plan.Decode = []byte(prefix+command), x.decode
	plan.NoReply, plan.Quiet = x.reply.None, x.reply.Quiet
	if x.reply.Cancel != "" {
		plan.Cancel = []byte(prefix + x.reply.Cancel)
	}
	if x.reply.marked {
		plan.Marker, x.end = c.marker()
		if c.Begin {
			plan.Before, x.begin = c.marker()
		}
	}
	return plan, nil
}

// greet plans the login, or else a lone marker.
func (c *console) greet() (plan link.Plan) {
	end := c.accepted
	if end.re == nil {
		plan.Marker, end = c.marker()
	}
	plan.Message = []byte(c.fill(c.Login.Command, ""))
	if c.Login.Command == "" {
		plan.Message, plan.Marker = plan.Marker, nil
	}
	plan.Decode = func(frame []byte) (link.Message, error) {
		switch _, line, _ := c.read(frame); {
		case c.refused.in(line):
			return link.Message{}, fmt.Errorf("%w (it said %q); check it", link.ErrPassword, strings.TrimSpace(line))
		case end.in(line):
			return link.Message{Kind: link.KindEnd}, nil
		}
		return link.Message{Kind: link.KindNoise}, nil
	}
	return plan
}

func (c *console) fill(text, id string) string {
	return strings.NewReplacer("{password}", c.Password, "{id}", id).Replace(text)
}

// marker returns a new marker, and the pattern of its answer. Players may be able
// to write to the console, so they must not be able to guess it.
func (c *console) marker() ([]byte, pattern) {
	id := c.nonce + rand.Text()[:10]
	// The pattern was checked with other letters in that place.
	return []byte(c.fill(c.Marker, id)), pattern{
		regexp.MustCompile(strings.ReplaceAll(c.MarkerReply, "{id}", "(?:"+id+")")),
	}
}

// read returns what a message adds to a reply, the text that patterns are tried
// on, and whether it carries output at all.
func (c *console) read(frame []byte) (part []byte, line string, output bool) {
	if c.Header == "" {
		// Some consoles pad their lines with NULs.
		line = strings.Trim(string(frame), "\x00\r")
		return append([]byte(line), '\n'), c.colors.cut(line), true
	}
	line, output = strings.CutPrefix(string(frame), c.Header)
	return frame[len(frame)-len(line):], c.colors.cut(line), output
}

// Decode reads a message that belongs to no reply.
func (c *console) Decode(frame []byte) (link.Message, error) {
	_, line, output := c.read(frame)
	if !output || c.noise.in(line) || strings.Contains(line, c.nonce) || strings.TrimSpace(line) == "" {
		return link.Message{Kind: link.KindNoise}, nil
	}
	name, known := c.event(line)
	if !known {
		name = "output"
	}
	return link.Message{
		Kind: link.KindEvent, Name: name, Data: jsonx.Quote(strings.TrimRight(c.strip.cut(line), "\n")),
	}, nil
}

func (c *console) event(line string) (name string, ok bool) {
	for _, e := range c.events {
		if e.line.in(line) {
			return e.name, true
		}
	}
	return "", false
}

var errLost = errors.New("the command or its reply was lost, perhaps to the game's limit on the rate of datagrams")

// An exchange reads the reply to one command.
type exchange struct {
	console    *console
	reply      reply
	begin, end pattern // the answers to the markers; begin is cleared once it has come
	reports    float64
	heard      bool // a message with the Header has come
}

func (x *exchange) decode(frame []byte) (link.Message, error) {
	c := x.console
	part, line, output := c.read(frame)
	if x.begin.in(line) {
		x.begin = pattern{}
		return link.Message{Kind: link.KindNoise}, nil
	}
	_, event := c.event(line)
	x.heard = x.heard || output && c.Header != "" && !x.end.in(line)
	switch {
	case x.begin.re == nil && x.end.in(line) && c.Header != "" && !x.heard:
		// A limit on the rate of datagrams may drop the command and pass the marker.
		return link.Message{
			Kind: link.KindReply, Failure: &link.Failure{Kind: link.ErrOutcomeUnknown, Cause: errLost, Temporary: true},
		}, nil
	case x.begin.re == nil && x.end.in(line):
		return link.Message{Kind: link.KindEnd}, nil
	case x.begin.re != nil || event || !output || strings.Contains(line, c.nonce):
		return c.Decode(frame)
	case x.reply.end.in(line):
		return link.Message{Kind: link.KindEnd, Data: part}, nil
	case x.reply.progress.in(line):
		x.reports++
		return link.Message{
			Kind: link.KindProgress, Progress: link.Progress{Done: x.reports, Message: c.strip.cut(line)},
		}, nil
	}
	return link.Message{Kind: link.KindPart, Data: part}, nil
}
