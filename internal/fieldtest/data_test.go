package fieldtest

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

// echoing returns a client whose tool "echo" gives back what the game received.
func echoing[In any](t *testing.T) (*bridgetest.Client, *bridgetest.Game) {
	game := newGame(t)
	game.Handle("echo", func(r *bridgetest.Request) (any, error) { return json.RawMessage(r.Params), nil })
	b, g := forwarding(game.Link(nil))
	bridge.Forward[In](b, g, bridge.Tool{Name: "echo"})
	return bridgetest.Connect(t, b), game
}

func TestQuotedArgumentsReachTheGameAsTheirDeclaredTypes(t *testing.T) {
	client, game := echoing[struct {
		Count int            `json:"count"`
		Loud  bool           `json:"loud,omitempty"`
		At    []float64      `json:"at,omitempty"`
		Stats map[string]int `json:"stats,omitempty"`
		Code  string         `json:"code,omitempty"`
	}](t)

	check.Equal(t, client.Call("echo", `{"count":"12","loud":"true","at":"[4,0.5]","stats":"{\"hp\":9}","code":"0042"}`),
		`{"count":12,"loud":true,"at":[4,0.5],"stats":{"hp":9},"code":"0042"}`)
	check.Says(t, client.CallError("echo", `{"count":"2.5"}`), "count", "integer")
	check.Equal(t, game.Runs("echo"), 1)
}

func TestA64BitIDKeepsEveryDigitBothWays(t *testing.T) {
	client, _ := echoing[struct {
		ID uint64 `json:"id"`
	}](t)

	check.Equal(t, client.Call("echo", `{"id":9007199254740993}`), `{"id":9007199254740993}`)
	check.Equal(t, client.Call("echo", `{"id":"18446744073709551615"}`), `{"id":18446744073709551615}`)
}

// joining lets a game put several lines in one write.
type joining struct{ framing.Framing }

func (joining) WriteFrame(w io.Writer, lines []byte) error {
	_, err := fmt.Fprintf(w, "%s\n", lines)
	return err
}

func TestRepliesSurviveBeingSplitJoinedOrLarge(t *testing.T) {
	game, large := bridgetest.NewGame(t, joining{framing.Lines}, link.JSONRPC()), strings.Repeat("é", 1<<19)
	game.Reply("name", `{"name":"勇者🗡"}`)
	game.Inject("name", bridgetest.Split)
	game.Reply("map", `"`+large+`"`)
	b := bridge.New("test", &bridge.Options{MaxResultBytes: -1})
	g := b.Attach("game", link.New(transport.TCP(game.Addr(), framing.Lines), link.JSONRPC(), nil))
	for _, name := range []string{"name", "map", "first", "second"} {
		bridge.Forward[anything](b, g, bridge.Tool{Name: name})
	}
	client := bridgetest.Connect(t, b)

	check.Equal(t, client.Call("name", ""), `{"name":"勇者🗡"}`)
	check.Equal(t, client.Call("map", ""), large)

	game.Inject("", bridgetest.Stall, bridgetest.Stall)
	first := background(client.Call, "first", "")
	one := game.Wait(3)
	second := background(client.Call, "second", "")
	game.Send(fmt.Sprintf(`{"id":%s,"result":1}`+"\n"+`{"id":%s,"result":2}`, one.ID, game.Wait(4).ID))
	check.Equal(t, await(t, first)+await(t, second), "12")
}

func TestAlmostJSONIsRepairedAndWorseFailsAtOnceWithASample(t *testing.T) {
	game := newGame(t)
	game.HandleRaw(func(r *bridgetest.Request) []string {
		return []string{"\ufeff" + `{"id":` + r.ID + `,"result":{"x":nan,"y":-Infinity,"z":1e99999,"note":"nan"}}`}
	})
	game.Reply("broken", `{"at":Vector2(1, 2)}`)
	client := connect(t, game.Link(nil), "where", "broken")

	check.Equal(t, client.Call("where", ""), `{"x":"NaN","y":"-Infinity","z":1e99999,"note":"nan"}`)
	check.Says(t, await(t, background(client.CallError, "broken", `{"timeout":3600}`)), "cannot be read", "Vector2(1, 2)")
}

func TestAnOversizedResultIsPagedAndOnePastTheFrameCapFailsOneCall(t *testing.T) {
	game := newGame(t)
	entry := `"` + strings.Repeat("x", 5000) + `",`
	game.Reply("logs", "["+strings.Repeat(entry, 40)+`"the last entry"]`)
	game.Reply("scene", `"`+strings.Repeat("x", 2<<20)+`"`)
	client := connect(t, link.New(transport.TCP(game.Addr(), framing.LengthPrefix{Max: 1 << 20}), link.JSONRPC(), nil), "logs", "scene")

	check.Says(t, client.CallError("scene", ""), "too large")
	page := client.Call("logs", "")
	check.Equal(t, len(page) <= 65536, true)
	handle := regexp.MustCompile(`read_result \{("handle":"\w+")`).FindStringSubmatch(page)
	if handle == nil {
		t.Fatal("the result does not say how to read on")
	}
	check.Equal(t, client.Call("read_result", `{`+handle[1]+`,"pointer":"/40"}`), "the last entry")
}
