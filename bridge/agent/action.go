package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/internal/nearest"
)

// gameArgument is the argument by which a bridge picks one of several games.
const gameArgument = "game"

// An action is a tool as the model sees it.
type action struct {
	name, description string
	parameters        gjson.Result // a schema
	pinned            bool         // the turn fills in its game argument
}

// actions returns what the model may do in a turn on the named game, if any.
func (a *Agent) actions(ctx context.Context, game string) (actions []action) {
	for _, tool := range a.bridge.Tools(ctx) {
		if a.opts.Tools != nil && !a.opts.Tools(tool) {
			continue
		}
		doc, _ := tool.Input.MarshalJSON() // a schema always encodes
		act := action{name: tool.Name, description: tool.Description, parameters: jsonx.Parse(doc)}
		properties := act.parameters.Get("properties")
		games := properties.Get(gameArgument + ".enum").Array()
		act.pinned = game != "" && slices.ContainsFunc(games, func(g gjson.Result) bool { return g.Str == game })
		if act.pinned {
			doc = unclosed(jsonx.Without(act.parameters, "properties"))
			doc = jsonx.AppendMember(doc, `"properties"`, jsonx.Without(properties, gameArgument))
			act.parameters = jsonx.Parse(append(doc, '}'))
		}
		actions = append(actions, act)
	}
	return actions
}

func unclosed(object []byte) []byte { return object[:len(object)-1] }

// call runs a command, if it names one of actions.
func (a *Agent) call(ctx context.Context, actions []action, req bridge.Request) (string, error) {
	i := slices.IndexFunc(actions, func(act action) bool { return act.name == req.Name })
	if i < 0 {
		return "", unknownAction(req.Name, actions)
	}
	if actions[i].pinned {
		req.Args = jsonx.Without(jsonx.Parse(req.Args), gameArgument)
	}
	result, err := a.bridge.Call(ctx, req)
	if err != nil {
		return "", err
	}
	if n := len(result.Images); n > 0 {
		return strings.TrimSpace(fmt.Sprintf("%s\n(images left out: %d)", result.Text, n)), nil
	}
	return result.Text, nil
}

func unknownAction(name string, actions []action) error {
	var names []string
	for _, act := range actions {
		names = append(names, act.name)
	}
	if near := nearest.Name(name, names); near != "" {
		return fmt.Errorf("there is no action %.100q; did you mean %q?", name, near)
	}
	return fmt.Errorf("there is no action %.100q; use one from the list", name)
}
