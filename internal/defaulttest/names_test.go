package defaulttest

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

func TestAnUnmarkedToolIsDestructive(t *testing.T) {
	b, _ := inWorld(t, "{}")
	b.Use(func(next bridge.Handler) bridge.Handler {
		return func(ctx context.Context, req *bridge.Request) (*bridge.Result, error) {
			if req.Tool.Destructive {
				return nil, fmt.Errorf("%s is off", req.Name)
			}
			return next(ctx, req)
		}
	})
	check.Equal(t, call(t, b, "act", ""), "error: act is off")
	check.Equal(t, call(t, b, "state", ""), "{}")
	list, _ := b.ListTools(t.Context())
	check.Equal(t, fmt.Sprint(list.Tools[0].Name, *list.Tools[0].Annotations.DestructiveHint), "acttrue")

	bridge.Forward[none](b, b.Games()[0], bridge.Tool{Name: "both", ReadOnly: true, Destructive: true})
	check.Says(t, b.Err(), "both", "contradict")
}

func TestOnlyADeclaredArgumentShortensOrOverridesADeadline(t *testing.T) {
	type args struct {
		Timeout int `json:"timeout"`
	}
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, nil)
		game := b.Attach("game", bridge.CallerFunc(func(ctx context.Context, _ link.Request) (json.RawMessage, error) {
			deadline, _ := ctx.Deadline()
			return json.Marshal(time.Until(deadline).String())
		}))
		bridge.Forward[args](b, game, bridge.Tool{Name: "ban"})
		bridge.Forward[args](b, game, bridge.Tool{Name: "mute", Timeout: time.Second})
		bridge.Forward[args](b, game, bridge.Tool{Name: "walk", Timeout: time.Hour, TimeoutArgument: "timeout"})
		check.Equal(t, call(t, b, "ban", `{"timeout":1}`), "50s")
		check.Equal(t, call(t, b, "ban", `{"timeout":100}`), "1m41s")
		check.Equal(t, call(t, b, "mute", `{"timeout":86400}`), "1s")
		check.Equal(t, call(t, b, "walk", `{"timeout":1}`), "2s")

		bridge.Forward[args](b, game, bridge.Tool{Name: "typo", TimeoutArgument: "timeuot"})
		check.Says(t, b.Err(), "timeuot")
	})
}

func TestAnErrorIsARefusalAlthoughTheFormatNamesNone(t *testing.T) {
	plain := link.Format{Result: "result"}
	for _, c := range []struct {
		format  link.Format
		reply   string
		refused bool
	}{
		{plain, `{"result":null,"error":"too tired"}`, true},
		{plain, `{"error":{"message":"too tired"}}`, true},
		{plain, `{"result":1,"error":null}`, false},
		{plain, `{"result":{"error":0.5}}`, false},
		{link.JSONRPC(), `{"id":1,"error":{}}`, true},
		{link.JSONRPC(), `{"id":1,"result":1,"error":{}}`, false}, // as Lua writes an empty table
	} {
		msg, err := c.format.Decode([]byte(c.reply))
		check.Equal(t, fmt.Sprint(c.reply, err, msg.Err != nil), fmt.Sprint(c.reply, nil, c.refused))
	}
}

func TestAMatchComparesNumbersByValue(t *testing.T) {
	for _, value := range []any{1, 1.0, json.Number("1.0"), json.Number("10e-1")} {
		match := link.Match{Path: "code", Value: value}
		check.Equal(t, match.In([]byte(`{"code":1}`)) && match.In([]byte(`{"code":1.00}`)), true)
		check.Equal(t, match.In([]byte(`{"code":"1"}`)) || match.In([]byte(`{"code":true}`)), false)
	}
	check.Equal(t, link.Match{Path: "n", Value: 1e21}.In([]byte(`{"n":1000000000000000000000}`)), true)
	check.Equal(t, link.Match{Path: "n", Value: int64(1<<53 + 1)}.In([]byte(`{"n":9007199254740992}`)), false)
}

func TestAnErrorBesideANestedResultIsARefusalUnlessTheFileListsNoFailure(t *testing.T) {
	for failure, want := range map[string]string{"": "error: ", ", failure: []": "null"} {
		fake := newGame(t)
		fake.Reply("state", `{"value":null,"error":"too tired"}`)
		app := appOf(t, "name: test\ngame:\n  transport: tcp\n  address: "+fake.Addr()+"\n  framing: lines\n"+
			"  format: {id_key: id, method_key: method, result: result.value"+failure+"}\ntools:\n  state: {description: Look.}\n")
		check.Says(t, call(t, setUp(t, app, cli.Env{Addr: fake.Addr(), Games: map[string]string{"game": fake.Addr()}}), "state", ""), want)
	}
}
