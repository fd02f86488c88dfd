package link

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// Decode implements [Envelope].
func (f Format) Decode(frame []byte) (Message, error) {
	start := bytes.TrimLeft(frame, padding)
	if len(start) == 0 || f.IgnoreText && start[0] != '{' {
		return Message{Kind: KindNoise}, nil
	}
	doc, err := Repair(frame)
	if err != nil {
		// The id often survives, and spares the other calls.
		return Message{ID: f.idOf(new(members).split(start))}, err
	}
	msg := new(members).split(doc)
	if !msg.whole.IsObject() && (f.IDKey != "" || f.Result != "") {
		return Message{}, errors.New("want a JSON object")
	}
	if slices.ContainsFunc(f.Ignore, msg.matches) {
		return Message{Kind: KindNoise}, nil
	}

	id, event := f.idOf(msg), msg.get(f.Event)
	isReply := msg.matches(f.Reply) || f.Reply.Path == "" && event.Type == gjson.Null
	switch {
	case isReply:
		reply := Message{Kind: KindReply, ID: id, Err: f.failure(msg), Data: msg.orWhole(f.Result)}
		if f.IDKey == "" || id != nil {
			return reply, nil
		}
		if reply.Err != nil {
			return Message{}, errors.New("it reports an error and names no call")
		}
	case event.Type != gjson.Null:
		return f.event(event.String(), msg), nil
	}
	return Message{}, nil
}

func (f Format) idOf(msg *members) json.RawMessage {
	id := msg.member(f.IDKey)
	if f.Nested {
		id = msg.get(f.IDKey)
	}
	if id.Type != gjson.Null {
		return json.RawMessage(id.Raw)
	}
	return nil
}

func (f Format) event(name string, msg *members) Message {
	data := msg.doc
	if f.EventData != "" {
		data = []byte(cmp.Or(msg.get(f.EventData).Raw, "null"))
	}
	if f.ProgressEvent == "" || name != f.ProgressEvent {
		return Message{Kind: KindEvent, Name: strings.Clone(name), Data: data}
	}
	report := jsonx.Parse(data)
	return Message{Kind: KindProgress, ID: json.RawMessage(report.Get("id").Raw), Progress: Progress{
		Done: finite(report.Get("progress")), Total: finite(report.Get("total")), Message: report.Get("message").Str,
	}}
}

// finite reads 0 for a number that could not be passed on as JSON.
func finite(v gjson.Result) float64 {
	if n := v.Float(); !math.IsNaN(n) && !math.IsInf(n, 0) {
		return n
	}
	return 0
}

// signsOfFailure returns Failure or, if that is nil, the members named error that lie
// beside Result or beside an object that holds it.
func (f Format) signsOfFailure() []Match {
	if f.Failure != nil || f.Result == "" {
		return f.Failure
	}
	var signs []Match
	holder := ""
	for key := range strings.SplitSeq(f.Result, ".") {
		if key != "error" {
			signs = append(signs, Match{Path: holder + "error"})
		}
		holder += key + "."
	}
	return signs
}

// isBareError reports whether a reply has an empty object where a failure would be,
// and no result.
func (f Format) isBareError(msg *members, sign Match) bool {
	return sign.Value == nil && f.Result != "" && msg.get(sign.Path).IsObject() && msg.get(f.Result).Type == gjson.Null
}

// failure returns the error that msg reports, if any.
func (f Format) failure(msg *members) *GameError {
	signs := f.signsOfFailure()
	i := slices.IndexFunc(signs, func(sign Match) bool { return msg.matches(sign) || f.isBareError(msg, sign) })
	if i < 0 {
		return nil
	}
	holder, sign, top := msg.whole, signs[i].Path, true
	if dot := strings.LastIndexByte(sign, '.'); dot >= 0 {
		holder, sign, top = msg.get(sign[:dot]), sign[dot+1:], false
	}

	// Read the members of an "error" object first, then those beside it.
	var e GameError
	data := []byte{'{'}
	take := func(key, value gjson.Result) {
		switch {
		case value.Type == gjson.Null || value.Raw == `""`:
		case e.Message == "" && value.Type == gjson.String && (key.Str == "message" || key.Str == "error"):
			e.Message = value.Str
		case e.Code == "" && value.Type != gjson.JSON && key.Str == "code":
			e.Code = codeText(value)
		default:
			data = jsonx.AppendMember(data, key.Raw, value.Raw)
		}
	}
	detail := holder.Get("error")
	if detail.IsObject() {
		for key, value := range detail.All() {
			take(key, value)
		}
	}
	for key, value := range holder.All() {
		read := key.Str == "error" && detail.IsObject()
		mere := key.Str == sign && signs[i].Value != nil || top && (f.owns(key.Str) || key.Str == f.Reply.Path)
		if !read && !mere {
			take(key, value)
		}
	}
	if len(data) > 1 {
		e.Data = append(data, '}')
		if rest := new(members).split(e.Data); rest.n == 1 && rest.keys[0] == "data" {
			e.Data = rest.orWhole("data")
		}
	}
	return &e
}

// codeText writes -32000.0, from a game that has only floats, as -32000.
func codeText(code gjson.Result) string {
	if code.Type == gjson.Number {
		if whole, ok := jsonx.Whole(code.Raw); ok {
			return whole
		}
	}
	return cmp.Or(code.Str, code.Raw)
}

// members is a message split at its top level, so that a large result is passed
// over once however many members are looked up.
type members struct {
	doc    []byte
	whole  gjson.Result
	n      int
	keys   [maxMembers]string
	values [maxMembers]gjson.Result
}

// maxMembers bounds the index. Members past it are still found, by scanning.
const maxMembers = 12

// split fills m, which can so stay on its caller's stack.
func (m *members) split(doc []byte) *members {
	m.doc, m.whole = doc, jsonx.Parse(doc)
	if m.whole.IsObject() {
		m.whole.ForEach(func(key, value gjson.Result) bool {
			m.keys[m.n], m.values[m.n] = key.Str, value
			m.n++
			return m.n < maxMembers
		})
	}
	return m
}

func (m *members) member(key string) gjson.Result {
	switch i := slices.Index(m.keys[:m.n], key); {
	case key == "":
	case i >= 0:
		return m.values[i]
	case m.n == maxMembers:
		return m.whole.Get(gjson.Escape(key))
	}
	return gjson.Result{}
}

func (m *members) get(path string) gjson.Result {
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		return jsonx.Get(m.member(key), rest)
	}
	return m.member(key)
}

// orWhole returns the bytes at path, uncopied, or the whole message if there
// are none.
func (m *members) orWhole(path string) json.RawMessage {
	if v := m.get(path); v.Exists() {
		return slices.Clip(m.doc[v.Index:][:len(v.Raw)])
	}
	return m.doc
}
