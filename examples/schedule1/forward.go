package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/schema"
	"github.com/gamebridge/gamebridge/transport/link"
)

// A modTool stands for the mod's method of the same name, less the prefix.
type modTool struct {
	name        string
	effect      bridge.Tool
	arguments   func() (*schema.Schema, error)
	description string
}

// The effects that a tool can have. Clients go by them in asking their users.
var (
	reads        = bridge.Tool{ClosedWorld: true, ReadOnly: true}
	adds         = bridge.Tool{ClosedWorld: true, Additive: true}
	sets         = bridge.Tool{ClosedWorld: true, Destructive: true, Idempotent: true}
	changes      = bridge.Tool{ClosedWorld: true, Destructive: true}
	runsAnything = bridge.Tool{Destructive: true}
)

func addModTools(b *bridge.Bridge, game *bridge.Game) error {
	var tools []bridge.RawTool
	for _, row := range slices.Concat(gameTools, reflectionTools) {
		tool, err := row.tool()
		if err != nil {
			return err
		}
		send := game.Forwarder(tool)
		switch tool.Name {
		case "s1_get_member_value":
			send = withObjectName(send)
		case "s1_set_field", "s1_set_component_property":
			send = explainUnset(send)
		}
		tools = append(tools, bridge.RawTool{Tool: tool, Handler: send, Game: game})
	}
	for _, row := range stubs {
		tool, err := row.tool()
		if err != nil {
			return err
		}
		tool.Description = "STUB: does nothing, and always fails. " + row.description
		bridge.AddRaw(b, tool, func(context.Context, *bridge.Request) (*bridge.Result, error) {
			return nil, errors.New("nothing was done. " + row.description)
		})
	}
	return b.NewToolSet().Replace(tools)
}

func (m modTool) tool() (bridge.Tool, error) {
	input, err := m.arguments()
	tool := m.effect
	tool.Name = m.name
	tool.Method = strings.TrimPrefix(m.name, "s1_")
	tool.Description = m.description
	tool.Input = input
	return tool, err
}

// withObjectName adds an empty object_name, without which the mod refuses an npc_id.
func withObjectName(send bridge.Handler) bridge.Handler {
	return func(ctx context.Context, req *bridge.Request) (*bridge.Result, error) {
		members := map[string]string{"object_name": ""}
		if err := json.Unmarshal(req.Args, &members); err != nil {
			return nil, err
		}
		req.Args, _ = json.Marshal(members) // strings always marshal
		return send(ctx, req)
	}
}

// explainUnset says what a setter's success: false means. The mod's other refusals have a code and a reason.
func explainUnset(send bridge.Handler) bridge.Handler {
	return func(ctx context.Context, req *bridge.Request) (*bridge.Result, error) {
		result, err := send(ctx, req)
		if refusal := new(link.GameError); errors.As(err, &refusal) && refusal.Code == "" {
			err = fmt.Errorf("nothing was done. The mod can only set a member to null, or set one of type object. "+
				"s1_set_active turns an object or a component on or off.\n%w", err)
		}
		return result, err
	}
}
