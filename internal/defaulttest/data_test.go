package defaulttest

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"math/big"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"golang.org/x/image/bmp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/schema"
	"github.com/gamebridge/gamebridge/transport/link"
)

func TestAPasswordChangesNoDataThatHoldsItByChance(t *testing.T) {
	const reply = `{"gold":51234,"item":"minecraft:torch","sesame-42":12345678901234567,"said":"%s"}`
	fake, log := newGame(t), new(buffer)
	fake.Reply("look", fmt.Sprintf(reply, "it is sesame-42"))
	b := newBridge(t, nil)
	secrets := []string{"1234", "minecraft", "sesame-42", "12345678901234567"}
	game := b.Attach("game", fake.Link(&link.Options{Secrets: secrets, Logger: debugLog(log)}))
	bridge.Forward[none](b, game, bridge.Tool{Name: "look"})
	check.Equal(t, call(t, b, "look", ""), fmt.Sprintf(reply, "it is [redacted]"))
	check.Says(t, log, "torch")
	check.Omits(t, log, "51234", "minecraft", "sesame-42")
}

func TestAResultIsCutOnlyWhereTheRestCanBeRead(t *testing.T) {
	long := strings.Repeat("x", 70001)
	for _, opts := range []*bridge.Options{nil, {Tools: []string{"print"}}} {
		b := newBridge(t, opts)
		bridge.Add(b, bridge.Tool{Name: "print"}, func(context.Context, none) (string, error) { return long, nil })
		if opts != nil {
			b.AddReadResult() // which the filter turns off
		}
		check.Equal(t, len(call(t, b, "print", "")), len(long))
	}
}

func TestStructuredContentIsWholeOrAbsent(t *testing.T) {
	type inventory struct{ Items []string }
	b := newBridge(t, nil)
	b.AddReadResult()
	bridge.Add(b, bridge.Tool{Name: "list", Structured: true}, func(context.Context, none) (inventory, error) {
		return inventory{strings.Fields(strings.Repeat("a-long-name ", 8000))}, nil
	})
	res, err := bridgetest.Connect(t, b).CallTool(t.Context(), &mcp.CallToolParams{Name: "list"})
	if err != nil || !res.IsError || res.StructuredContent != nil {
		t.Fatalf("got %.200v, %v", res, err)
	}
	check.Says(t, res.Content[0].(*mcp.TextContent).Text, "The tool ran", "read_result")
}

func TestAReplayGivesACallItsOwnAnswerOrFails(t *testing.T) {
	fake, recorded := newGame(t), new(bytes.Buffer)
	fake.Handle("where", func(r *bridgetest.Request) (any, error) {
		return map[string]any{"victory_token": 2, "at": len(r.Params)}, nil
	})
	open := func(opts *bridge.Options) *bridge.Bridge {
		b := newBridge(t, opts)
		bridge.Forward[map[string]string](b, b.Attach("game", fake.Link(nil)), bridge.Tool{Name: "where"})
		return b
	}
	live, answers := open(&bridge.Options{Record: recorded}), map[string]string{}
	for _, args := range []string{`{"token":"red"}`, `{"token":"blue"}`, `{"password":"xyzzy"}`, `{"password":"plover"}`} {
		answers[args] = call(t, live, "where", args)
	}
	check.Omits(t, recorded, "xyzzy", "plover")
	recording, err := bridge.ReadRecording(recorded)
	check.Equal(t, err, nil)

	replay := open(&bridge.Options{Replay: recording})
	check.Equal(t, call(t, replay, "where", `{"token":"blue"}`), answers[`{"token":"blue"}`])
	check.Says(t, call(t, replay, "where", `{"token":"green"}`), "error: ", "not in the recording")
	check.Says(t, call(t, replay, "where", `{"password":"plover"}`), "error: ", "cannot tell")
}

func TestAnUncappedToolsPictureIsConvertedToo(t *testing.T) {
	var file bytes.Buffer
	check.Equal(t, bmp.Encode(&file, image.NewRGBA(image.Rect(0, 0, 2, 2))), nil)
	b := newBridge(t, nil)
	bridge.Add(b, bridge.Tool{Name: "shot", Uncapped: true}, func(context.Context, none) (bridge.Image, error) {
		return bridge.Image{Data: file.Bytes()}, nil
	})
	res, _ := b.Call(t.Context(), bridge.Request{Name: "shot"})
	check.Equal(t, res.Images[0].MIMEType, "image/png")
}

func TestTheMeaningOfEachValueReachesTheModel(t *testing.T) {
	input, err := schema.Parse([]byte(`{"properties":{"pace":{"description":"The pace.","oneOf":[
		{"const":"A","description":"pauses"},{"const":"B","title":"runs"},{"const":"C"},{"type":"integer","description":"frames"}]}}}`))
	check.Equal(t, err, nil)
	doc, _ := input.MarshalJSON()
	check.Says(t, gjson.GetBytes(doc, "properties.pace.description").Str, "The pace.", `"A": pauses`, `"B": runs`, "integer: frames")
}

func TestTheTextNullIsAnAbsentNumberAndStaysAText(t *testing.T) {
	input, _ := schema.For[struct {
		Count int    `json:"count,omitempty"`
		Name  string `json:"name,omitempty"`
	}]()
	checked, err := input.Check([]byte(`{"count":"null","name":"null"}`))
	check.Equal(t, fmt.Sprint(string(checked), err), `{"name":"null"}<nil>`)
}

func TestABatchKeepsColumnsAndTheOrderOfKeys(t *testing.T) {
	fake, b := newGame(t), newBridge(t, nil)
	fake.Reply("board", `"  A B\n1 X .\n2 . O"`)
	bridge.Forward[map[string]int](b, b.Attach("game", fake.Link(nil)), bridge.Tool{Name: "board"})
	b.AddBatch()
	report := call(t, b, "batch", `{"calls":[{"tool":"board","arguments":{"z":1,"a":2}}]}`)
	check.Says(t, report, "\n\"  A B\",\n\"1 X .\",\n\"2 . O\"\n")
	check.Equal(t, gjson.Valid(report), true)
	check.Equal(t, fake.Wait(1).Params, `{"z":1,"a":2}`)
}

func TestANumberThatJSONWouldEmptyIsAnError(t *testing.T) {
	b := newBridge(t, nil)
	for name, gold := range map[string]any{"value": *big.NewInt(7), "pointer": big.NewInt(7)} {
		bridge.Add(b, bridge.Tool{Name: name}, func(context.Context, none) (any, error) {
			return map[string]any{"gold": gold, "bag": none{}}, nil
		})
	}
	check.Says(t, call(t, b, "value", ""), "error: ", "big.Int", "pointer")
	check.Equal(t, call(t, b, "pointer", ""), `{"bag":{},"gold":7}`)
}
