// Neuro is a bridge to any game that speaks the Neuro API. The game dials in and
// registers actions, which become tools.
package main

import (
	"context"
	"flag"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/schema"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"

	"github.com/gamebridge/gamebridge/examples/neuro/sim"
)

const instructions = `You are the player. Call wait_for_turn, take one of the actions that it gives, and repeat.
Actions come and go. If one is not among your tools, or its schema has changed, use call_game_tool.
Success means only that the game accepted an action. What came of it follows as events, or in the next turn.
The events after a result are shortened; game_events has them whole, and the first ones often explain the rules.`

func main() { cli.Main(app()) }

func app() cli.App {
	var origins string
	var simPort net.Listener
	return cli.App{
		Name: "neuro", Game: "127.0.0.1:8000", Instructions: instructions, News: true,
		Probe: link.Request{Method: listMethod},
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&origins, "game-origins", "", "the web `origins`, with commas between them, from which a game in a browser may connect")
		},
		Sim: func(context.Context, *slog.Logger) (_ string, _ io.Closer, err error) {
			if simPort, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
				return "", nil, err
			}
			return simPort.Addr().String(), sim.Start("ws://" + simPort.Addr().String()), nil
		},
		Setup: func(b *bridge.Bridge, env cli.Env) error {
			port := &transport.Listener{Addr: env.Addr, Bound: simPort, Origins: strings.Fields(strings.ReplaceAll(origins, ",", " "))}
			if !env.Sim {
				port.Token = env.Password
			}
			addTools(b, b.Attach("game", newWire(port, env.Logger)))
			return nil
		},
	}
}

type waitArgs struct {
	Wait float64 `json:"wait" jsonschema:"default=45,minimum=0,maximum=3600" jsonschema_description:"The most seconds to wait."`
}

type choice struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	InputSchema *schema.Schema `json:"inputSchema"`
}

type turn struct {
	Demanded bool     `json:"demanded"`
	Question string   `json:"question,omitempty"`
	State    string   `json:"state,omitempty"`
	Actions  []choice `json:"actions"`
	Note     string   `json:"note,omitempty"`
}

func addTools(b *bridge.Bridge, game *bridge.Game) {
	bridge.Announce(b, game, bridge.Catalog{Method: listMethod, Changed: listEvent, Relist: true, Read: readAction, Request: request})
	bridge.Add(b, bridge.Tool{
		Name: "wait_for_turn", ReadOnly: true, ClosedWorld: true, Waits: true, Pinned: true, Timeout: time.Hour + time.Minute,
		Description: "Wait until the game demands a move, and get its question, its state and the actions that answer it. " +
			"The demand stands until one of them is accepted. If the time runs out or the game only has news, " +
			"demanded is false and you get the actions that you may take anyway.",
	}, func(ctx context.Context, in waitArgs) (*turn, error) {
		d, err := bridge.Call[*demand](ctx, game, waitMethod, in)
		if err != nil {
			return nil, err
		}
		t := &turn{Actions: []choice{}}
		if d != nil {
			t.Demanded, t.Question, t.State = true, d.Query, d.State
		}
		for _, tool := range b.Tools(ctx) { // a tool's name may differ from the game's, which is its method
			if tool.Announced && (d == nil || slices.Contains(d.Names, tool.Method)) {
				t.Actions = append(t.Actions, choice{tool.Name, tool.Description, tool.Input})
			}
		}
		if t.Demanded && len(t.Actions) == 0 {
			t.Note = "The actions that answer this are not on offer. If that lasts, the bridge has skipped them, and its log says why."
		}
		return t, nil
	})
	b.AddEvents(game)
}
