package cli_test

import (
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

// A real program passes its App to [cli.Main]. Run suits tests.
func Example() {
	setup := func(b *bridge.Bridge, env cli.Env) error {
		game := b.AttachEach(env.Games, func(addr string) bridge.Caller {
			return link.New(transport.TCP(addr, framing.Lines), link.JSONRPC(), &link.Options{Logger: env.Logger})
		})
		bridge.Forward[struct{}](b, game, bridge.Tool{Name: "look", Description: "Describe the room.", ReadOnly: true})
		bridge.Forward[struct{}](b, game, bridge.Tool{Name: "jump", Description: "Jump once."})
		return nil
	}
	app := cli.App{Name: "mygame", Game: "127.0.0.1:8765", Setup: setup}
	cli.Run(context.Background(), app, []string{"tools"}, cli.Streams{Stdout: os.Stdout})
	// Output:
	// batch         may destroy  Run several tool calls in order, in one round trip.
	// game_observe  reads        Run a read-only tool and get a part of its result, only its changes, or wait for a condition.
	// game_status   reads        Show the state of the connection to the game, at once.
	// jump          may destroy  Jump once.
	// look          reads        Describe the room.
	// read_result   reads        Read more of a result that was cut: from an offset, by a selection, or by a search.
}

func ExampleCommand() {
	var player string
	app := cli.App{
		Name: "mygame",
		Flags: func(fs *flag.FlagSet) {
			fs.StringVar(&player, "player", "Alex", "the `name` to play under")
		},
		Defaults: func() (map[string]string, error) {
			return map[string]string{"player": os.Getenv("MYGAME_PLAYER")}, nil
		},
		Setup: func(b *bridge.Bridge, _ cli.Env) error {
			bridge.Add(b, bridge.Tool{Name: "whoami"}, func(context.Context, struct{}) (string, error) {
				return player, nil
			})
			return nil
		},
		Commands: []cli.Command{{
			Name: "greet", Summary: "Greet the player.",
			Run: func(ctx context.Context, b *bridge.Bridge, env cli.Env, _ []string) error {
				who, err := b.Call(ctx, bridge.Request{Name: "whoami"})
				if err != nil {
					return err
				}
				_, err = fmt.Fprintln(env.Stdout, "Hello,", who.Text)
				return err
			},
		}},
	}
	cli.Run(context.Background(), app, []string{"greet", "--player", "Sam"}, cli.Streams{Stdout: os.Stdout})
	// Output: Hello, Sam
}
