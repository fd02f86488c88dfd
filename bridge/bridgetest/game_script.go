package bridgetest

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/transport/link"
)

// A Request is one message that a [Game] received.
type Request struct {
	// Frame is the whole message.
	Frame string
	// Method is the member at the format's MethodKey, or what [Game.ReadMethod] found.
	Method string
	// ID and Params are JSON, and empty if the message has none.
	ID, Params string
	// Conn is the number of the connection that it came on, from 1.
	Conn int

	conn *gameConn
}

// Context returns a context that ends with the request's connection. A handler
// that blocks must return by then.
func (r *Request) Context() context.Context { return r.conn.ctx }

// Send writes a message, as it is, on the request's connection.
func (r *Request) Send(frame string) { r.conn.send(frame) }

// Progress reports on the request with the format's ProgressEvent.
func (r *Request) Progress(p link.Progress) {
	g := r.conn.game
	report := g.json(map[string]any{"progress": p.Done, "total": p.Total, "message": p.Message})
	r.Send(g.event(g.format.ProgressEvent, with(report, "id", r.ID)))
}

// Reply answers every call of method with result. It is sent as it is, so it may
// be JSON that is not quite valid.
func (g *Game) Reply(method, result string) {
	g.Handle(method, func(*Request) (any, error) { return json.RawMessage(result), nil })
}

// Refuse answers every call of method with a failure. The code may be empty.
func (g *Game) Refuse(method, code, message string) {
	g.Handle(method, func(*Request) (any, error) { return nil, &link.GameError{Code: code, Message: message} })
}

// Handle answers every call of method with what handle returns, in place of any
// earlier answer. A result is marshalled, unless it is a [json.RawMessage]. An
// error is a refusal, to which a [*link.GameError] can add a code and data. On a
// wire with ids, a message without one gets no reply.
func (g *Game) Handle(method string, handle func(*Request) (any, error)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.handlers[method] = func(r *Request) []string {
		result, err := handle(r)
		return g.answer(r, result, err)
	}
}

// HandleRaw gives handle every message whose method has no answer of its own.
// It returns the frames to send back, if any.
func (g *Game) HandleRaw(handle func(*Request) []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.fallback = handle
}

// ReadMethod says how to find a message's method on a wire that no format
// describes. Without it, [Game.Inject] and [Game.Runs] know every message as "".
func (g *Game) ReadMethod(methodOf func(frame string) string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.methodOf = methodOf
}

// Emit sends an event, whose data is JSON, as [Game.Send] does a message.
func (g *Game) Emit(name, data string) {
	g.t.Helper()
	g.Send(g.event(name, data))
}

func (c *gameConn) request(frame []byte) *Request {
	f := c.game.format
	r := &Request{Frame: string(frame), Conn: c.number, conn: c}
	msg := gjson.Parse(r.Frame)
	member := member
	if f.Nested {
		member = jsonx.Get
	}
	r.Method = member(msg, f.MethodKey).Str
	r.ID = member(msg, f.IDKey).Raw
	r.Params = member(msg, f.ParamsKey).Raw
	if f.ParamsKey == "" && msg.IsObject() {
		r.Params = string(jsonx.Without(msg, append(slices.Collect(maps.Keys(f.Constants)), f.IDKey, f.MethodKey)...))
	}
	c.game.mu.Lock()
	methodOf := c.game.methodOf
	c.game.mu.Unlock()
	if methodOf != nil {
		r.Method = methodOf(r.Frame)
	}
	return r
}

func (g *Game) unknownMethod(r *Request) []string {
	return g.answer(r, nil, &link.GameError{
		Code: "-32601", Message: "the fake game has no answer for " + strconv.Quote(r.Method),
	})
}

func (g *Game) answer(r *Request, result any, err error) []string {
	f := g.format
	if f.IDKey != "" && r.ID == "" {
		return nil
	}
	envelope := func(msg string) string {
		return with(with(g.withConstants(msg, f.Event), f.IDKey, r.ID), f.Reply.Path, g.sign(f.Reply))
	}
	switch {
	case err != nil:
		return []string{g.withFailure(envelope("{}"), err)}
	case f.Result == "":
		return []string{envelope(g.json(result))}
	}
	return []string{with(envelope("{}"), f.Result, g.json(result))}
}

// withFailure adds the format's first sign of failure, and the reason for it.
func (g *Game) withFailure(msg string, err error) string {
	refusal := &link.GameError{Message: err.Error()}
	errors.As(err, &refusal)
	sign := link.Match{Path: "error"}
	if len(g.format.Failure) > 0 {
		sign = g.format.Failure[0]
	}
	beside := sign.Path[:strings.LastIndexByte(sign.Path, '.')+1]
	if sign.Value == nil && sign.Path == beside+"error" {
		beside += "error."
	} else {
		msg = with(msg, sign.Path, g.sign(sign))
	}
	code := refusal.Code
	if code != "" && (gjson.Parse(code).Type != gjson.Number || !gjson.Valid(code)) {
		code = g.json(code)
	}
	msg = with(msg, beside+"code", code)
	msg = with(msg, beside+"message", g.json(refusal.Message))
	return with(msg, beside+"data", string(refusal.Data))
}

func (g *Game) event(name, data string) string {
	f := g.format
	switch {
	case f.Event == "" || name == "":
		g.t.Errorf("bridgetest: an event needs the format's Event and a name, and progress its ProgressEvent")
	case f.EventData == "":
		return with(g.withConstants(data, f.Reply.Path), f.Event, g.json(name))
	}
	return with(with(g.withConstants("{}", f.Reply.Path), f.Event, g.json(name)), f.EventData, data)
}

// withConstants adds the format's constants, except one that would make msg
// look like another kind of message.
func (g *Game) withConstants(msg, except string) string {
	for _, key := range slices.Sorted(maps.Keys(g.format.Constants)) {
		if key != except {
			msg = with(msg, key, g.json(g.format.Constants[key]))
		}
	}
	return msg
}

// sign returns a value that satisfies m.
func (g *Game) sign(m link.Match) string {
	if m.Value == nil {
		return "true"
	}
	return g.json(m.Value)
}

func (g *Game) json(v any) string {
	if raw, ok := v.(json.RawMessage); ok && len(raw) > 0 {
		return string(raw)
	}
	doc, err := jsonx.Marshal(v)
	if err != nil {
		g.t.Errorf("bridgetest: the game cannot send a %T: %v", v, err)
	}
	return string(doc)
}

func member(object gjson.Result, key string) gjson.Result {
	if key == "" {
		return gjson.Result{}
	}
	return object.Get(gjson.Escape(key))
}

// with returns object with value at path, unless either of those is empty.
func with(object, path, value string) string {
	if path == "" || value == "" {
		return object
	}
	parsed, others := gjson.Parse(object), []byte("{}")
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		value = with(member(parsed, key).Raw, rest, value)
	}
	if parsed.IsObject() {
		others = jsonx.Without(parsed, key)
	}
	return string(jsonx.AppendMember(others[:len(others)-1], jsonx.Quote(key), value)) + "}"
}
