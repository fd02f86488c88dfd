package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// A reply is a model's text, taken apart.
type reply struct {
	commentary string
	commands   []Result // not yet run; one that cannot be run has its Err
}

var (
	errUnreadable = errors.New("this command was not run, because it is not whole and valid JSON; write it as " +
		commandShape)
	errMisshapen = errors.New("this command was not run, because it is not in the form " + commandShape)

	// firstKey also knows the ways in which models get an object's start wrong.
	firstKey = regexp.MustCompile(`^(?:["'“\\/]|\w+\s*:)`)
	// ourKeys marks an object that was meant as a command.
	ourKeys = regexp.MustCompile(`(?i)\b(?:action|commands|commentary)\W{0,3}:`)

	// What models put round commands: code fences, array brackets and tags.
	opening = regexp.MustCompile("(?:```[a-zA-Z]*|`|<tool_call>)?[\\s\\[]*$")
	closing = regexp.MustCompile("^[\\s,\\]]*(?:```[a-zA-Z]*\\s|```|`|</tool_call>)?")
)

// A parser reads one reply.
type parser struct {
	limit    int
	remarks  []string
	commands []Result
}

// parseReply finds up to limit commands in text, in one pass. Only an outermost
// object is a command, so nothing inside a broken or unfinished one is ever run.
func parseReply(text string, limit int) reply {
	if thought, ok := strings.CutPrefix(strings.TrimSpace(text), "<think>"); ok {
		_, text, _ = strings.Cut(thought, "</think>") // a draft is no command
	}
	p, prose := parser{limit: limit}, 0
	for start, end := nextObject(text, 0); start < len(text); start, end = nextObject(text, end) {
		object := text[start:end]
		valid := json.Valid([]byte(object))
		readable := valid && isForUs(gjson.Parse(object))
		if !readable && !ourKeys.MatchString(object) {
			continue // it is part of the prose
		}
		p.remark(opening.ReplaceAllString(afterCommand(text, prose, start), ""))
		prose = end
		switch {
		case readable:
			p.read(gjson.Parse(object))
		case valid:
			p.add(Result{Err: errMisshapen})
		default:
			p.add(Result{Err: errUnreadable})
		}
	}
	p.remark(afterCommand(text, prose, len(text)))
	return reply{strings.Join(p.remarks, " "), p.commands}
}

// afterCommand returns text[from:to], less what closes a command that ends at from.
func afterCommand(text string, from, to int) string {
	if from == 0 {
		return text[:to]
	}
	return closing.ReplaceAllString(text[from:to], "")
}

// nextObject returns the bounds of the next thing that opens like a JSON object.
// It ends at its matching brace, or else with the text.
func nextObject(text string, from int) (start, end int) {
	for start = from; start < len(text); start++ {
		if text[start] == '{' && opensObject(strings.TrimLeft(text[start+1:], " \t\r\n")) {
			break
		}
	}
	depth := 0
	for i, c := range jsonx.Unquoted(text[start:]) {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return start, start + i + 1
			}
		}
	}
	return start, len(text)
}

func opensObject(rest string) bool { return firstKey.MatchString(rest[:min(len(rest), 64)]) }

// isForUs tells a command, or a constrained reply, from JSON that is only talk.
func isForUs(object gjson.Result) bool {
	for key, value := range object.All() {
		switch strings.ToLower(key.Str) {
		case "action", "commentary":
			return true
		case "commands":
			if value.IsArray() {
				return true
			}
		}
	}
	return false
}

// read takes in a command, or the object that a constrained reply is.
func (p *parser) read(object gjson.Result) {
	members, ok := membersOf(object)
	if !ok {
		p.add(Result{Err: errMisshapen})
		return
	}
	p.remark(members["commentary"].Str)
	delete(members, "commentary")
	if members["action"].Type != gjson.Null {
		p.add(command(members))
		return
	}
	for _, item := range members["commands"].Array() {
		members, _ := membersOf(item)
		p.add(command(members))
	}
}

// membersOf returns the members by their keys in lower case. It fails on a
// repeated key, which leaves the meaning in doubt.
func membersOf(object gjson.Result) (map[string]gjson.Result, bool) {
	members := map[string]gjson.Result{}
	for key, value := range object.All() {
		name := strings.ToLower(key.Str)
		if _, repeated := members[name]; repeated {
			return nil, false
		}
		members[name] = value
	}
	return members, true
}

func command(members map[string]gjson.Result) Result {
	c := Result{Action: members["action"].Str, Parameters: json.RawMessage("{}")}
	switch parameters := members["parameters"]; {
	case c.Action == "":
		c.Err = errMisshapen
	case parameters.IsObject():
		c.Parameters = json.RawMessage(parameters.Raw)
	case parameters.Type != gjson.Null, !parameters.Exists() && len(members) > 1:
		c.Err = errMisshapen // to run it without its misplaced parameters would do something else
	}
	return c
}

// add keeps a command. The first past the limit stands for all the rest.
func (p *parser) add(c Result) {
	if len(p.commands) == p.limit {
		c.Err = fmt.Errorf("this command and any after it were not run, because a reply may hold only %d", p.limit)
	}
	if len(p.commands) <= p.limit {
		p.commands = append(p.commands, c)
	}
}

func (p *parser) remark(text string) {
	text = strings.TrimSpace(text)
	if text != "" {
		p.remarks = append(p.remarks, text)
	}
}
