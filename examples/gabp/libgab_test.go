package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"

	"github.com/gamebridge/gamebridge/examples/gabp/sim"
)

func startSim(t *testing.T) string {
	mod, err := sim.Start(token)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { mod.Close() })
	return mod.Addr()
}

func dial(t *testing.T, addr string) *mod {
	m := newLink(addr, token, slog.New(slog.DiscardHandler))
	t.Cleanup(func() { m.Close() })
	return m
}

func play(t *testing.T, addr string, opts *bridge.Options) (*bridgetest.Client, *bridge.Game) {
	b := bridge.New("gabp", opts)
	game := b.Attach("game", dial(t, addr))
	announceTools(b, game)
	addResources(b, game)
	addAttention(b, game)
	b.AddBatch()
	client := bridgetest.Connect(t, b)
	for b.Tools(t.Context()); b.Unannounced() != nil; {
		time.Sleep(time.Millisecond) // a busy machine may take over 2 s
	}
	return client, game
}

func TestTextOutsideASCIIArrives(t *testing.T) {
	c, _ := play(t, startSim(t), nil)
	equal(t, c.Call("inventory_add", `{"item":"Café 村 🔦"}`), `{"item":"Café 村 🔦","total":1}`)
	contains(t, c.Call("inventory_get", ""), "Café")
}

func TestNoCallOrEventIsLostWhenFramesInterleave(t *testing.T) {
	c, game := play(t, startSim(t), nil)
	var callers sync.WaitGroup
	for i := range 8 {
		callers.Go(func() {
			for n := 1; n <= 10; n++ {
				equal(t, c.Call("inventory_add", fmt.Sprintf(`{"item":"%d"}`, i)), fmt.Sprintf(`{"item":"%d","total":%d}`, i, n))
			}
		})
	}
	callers.Wait()
	equal(t, fmt.Sprint(game.Events().Last()), "80")
}

func TestFramesAreReadWhateverTheirHeadersSay(t *testing.T) {
	const h = "Content-Length: 1\r\nContent-Type: application/json\r\n\r\n"
	for stream, want := range map[string]error{
		h + h + `{"a":"}"}` + h + `{"b":2}`:                          io.EOF,
		"\uFEFFcontent-length:9\n\n \uFEFF" + `{"a":"}"}{"b":2}` + h: io.EOF,
		`{"a":"}"}{"b":2}` + "HTTP/1.1 400 Bad Request\r\n":          framing.ErrMalformed,
		`{"a":"}"}{"b":2}` + "Long: " + strings.Repeat("x", 1<<16):   framing.ErrMalformed,
	} {
		r, got := bufio.NewReader(iotest.OneByteReader(strings.NewReader(stream))), ""
		msg, err := frames{}.ReadFrame(r)
		for ; err == nil; msg, err = (frames{}).ReadFrame(r) {
			got += string(msg) + " "
		}
		if equal(t, got, `{"a":"}"} {"b":2}`); !errors.Is(err, want) {
			t.Errorf("%.60q ended with %v, want %v", stream, err, want)
		}
	}
}

func TestDictionariesAndEnumsCanBePassed(t *testing.T) {
	c, _ := play(t, startSim(t), nil)
	equal(t, c.Call("world_configure", `{"speed":"Fast","rules":{"rain":true}}`), `{"rules":{"rain":true},"speed":"Fast"}`)
	equal(t, c.Call("world_configure", `{"speed":2}`), `{"rules":null,"speed":2}`)
	contains(t, c.CallError("world_configure", `{"rules":[1]}`), "was not run", "rules")
	contains(t, c.CallError("world_configure", `{"weather":1}`), "was not run", "weather")
}

func TestHintsFollowTheTags(t *testing.T) {
	c, _ := play(t, startSim(t), nil)
	hints := map[string]string{}
	for tool, err := range c.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		a := tool.Annotations
		hints[tool.Name] = fmt.Sprint(a.ReadOnlyHint, !a.ReadOnlyHint && (a.DestructiveHint == nil || *a.DestructiveHint), a.OpenWorldHint != nil && !*a.OpenWorldHint)
	}
	for name, want := range map[string]string{ // read-only, destructive, closed world
		"inventory_get": "true false false", "inventory_add": "false true false",
		"list_resources": "true false true", "read_resource": "true false true",
		"get_attention": "true false true", "acknowledge_attention": "false true true",
	} {
		equal(t, name+" "+hints[name], name+" "+want)
	}
}

func TestTimeoutMsIsTheDeadlineAndSuccessFalseIsAFailure(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	t.Parallel()
	c, _ := play(t, startSim(t), &bridge.Options{Timeout: time.Second})
	equal(t, c.Call("world_load", `{"takesMs":1200}`), `{"success":true}`)
	equal(t, c.CallError("world_load", `{"takesMs":9000,"timeoutMs":100}`), "the game refused: The save did not load in time")
}

func TestAToolRegisteredLateAndByHandIsFound(t *testing.T) {
	for name, use := range map[string]func(*bridgetest.Client) string{
		"by its name": func(c *bridgetest.Client) string { return c.Call("world_say", `{"text":"world_say"}`) },
		"through a call": func(c *bridgetest.Client) string {
			return c.Call("call_game_tool", `{"name":"world_say","arguments":{"text":"world_say"}}`)
		},
		"in the list": func(c *bridgetest.Client) string { return gjson.Get(c.Call("list_game_tools", ""), "tools.#.name").Raw },
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := play(t, startSim(t), nil)
			contains(t, c.CallError("call_game_tool", `{"name":"world_say"}`), "unknown tool")
			c.Call("world_load", "")
			contains(t, use(c), `"world_say"`)
		})
	}
}

func TestABlockingItemHoldsWritesBackUntilItIsAcknowledged(t *testing.T) {
	addr := startSim(t)
	first, _ := play(t, addr, nil)
	equal(t, first.Call("get_attention", ""), `{"attention":null}`)
	first.Call("world_dig", "")

	later, _ := play(t, addr, nil) // which has had no event
	for _, c := range []*bridgetest.Client{first, later} {
		contains(t, c.CallError("inventory_add", `{"item":"rope"}`), "not sent", "acknowledge_attention", "The roof fell in.")
		contains(t, c.CallError("call_game_tool", `{"name":"inventory_add","arguments":{"item":"rope"}}`), "not sent", "cave-in")
		equal(t, c.Call("inventory_get", ""), `{"items":{"torch":3}}`)
	}
	contains(t, first.Call("acknowledge_attention", `{"attentionId":"another"}`), `"acknowledged":false`)
	first.CallError("inventory_add", `{"item":"rope"}`)
	id := gjson.Get(later.Call("get_attention", ""), "attention.attentionId").Raw
	contains(t, later.Call("acknowledge_attention", `{"attentionId":`+id+`}`), `"acknowledged":true`)
	equal(t, first.Call("inventory_add", `{"item":"rope"}`), `{"item":"rope","total":1}`)
}

func TestAWriteGoesOutUnlessAnItemBlocksIt(t *testing.T) {
	const attentive = `{"capabilities":{"methods":["attention/current"]}}`
	for _, c := range []struct{ welcome, current string }{
		{`{}`, `"result":{"attention":{"blocking":true}}`},
		{attentive, `"result":{"attention":{"state":"open","blocking":false}}`},
		{attentive, `"error":{"code":-32603,"message":"Broken"}`},
	} {
		mod := newMod(t, map[string]string{
			"session/hello": `"result":` + c.welcome, currentAttention: c.current,
			"tools/list": `"result":{"tools":[{"name":"a/b"}]}`, "tools/call": `"result":7`,
		})
		client, _ := play(t, mod.Addr(), nil)
		equal(t, client.Call("a_b", ""), "7")
	}
}

// abandon starts a slow call, and gives it up once the mod has it.
func abandon(t *testing.T, m *mod) {
	if err := m.Connect(t.Context()); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for m.owed.Load() == 0 && t.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
		_, _ = m.Call(ctx, link.Request{Method: "tools/list"}) // answered only after the first was read
	}()
	_, _ = m.Call(ctx, request("tools/call", map[string]any{"name": "world/load", "arguments": map[string]int{"takesMs": 500}}))
}

func TestTheBridgeWaitsForAnAbandonedCallBeforeItHangsUp(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	t.Parallel()
	addr := startSim(t)
	m := dial(t, addr)
	abandon(t, m)
	m.Close()
	list, err := dial(t, addr).Call(t.Context(), link.Request{Method: "tools/list"})
	contains(t, fmt.Sprint(string(list), err), "world/say")
}

func TestTheSimulatorPunishesAClientThatFollowsTheSpecification(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	t.Parallel()
	addr := startSim(t)
	for _, c := range []struct {
		item  string
		ascii bool
	}{{"Café", false}, {"interleaved", true}} {
		format, frame := envelope, framing.Framing(frames{})
		if format.ASCII = c.ascii; c.ascii {
			frame = framing.ContentLength{}
		}
		l := link.New(transport.TCP(addr, frame), format, nil)
		for _, req := range []link.Request{
			request("session/hello", map[string]any{"token": token}), request("events/subscribe", map[string]any{"channels": []string{"inventory/changed"}}),
		} {
			if _, err := l.Call(t.Context(), req); err != nil {
				t.Fatal(err)
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		if _, err := l.Call(ctx, request("tools/call", map[string]any{"name": "inventory/add", "arguments": map[string]string{"item": c.item}})); err == nil {
			t.Errorf("%s was answered", c.item)
		}
		cancel()
		l.Close()
	}

	conn, err := net.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	_ = framing.ContentLength{}.WriteFrame(conn, []byte(`{"params":{"arguments":{"takesMs":500}}}`))
	for end := time.Now().Add(time.Minute); err == nil; conn, err = net.Dial("tcp", addr) {
		conn.Close()
		if time.Sleep(20 * time.Millisecond); time.Now().After(end) {
			t.Fatal("it outlived a client that left during a call")
		}
	}
}
