package bridge_test

import (
	"context"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
)

func TestABatchRunsInOrderAndStopsAtAFailureUnlessToldNotTo(t *testing.T) {
	b, game, fake := attached(t, &bridge.Options{MaxCalls: 1})
	fake.Reply("spawn", `{"id":9007199254740993}`)
	fake.Refuse("open", "", "locked")
	bridge.Forward[spawn](b, game, bridge.Tool{Name: "spawn"})
	bridge.Forward[none](b, game, bridge.Tool{Name: "open"})
	b.AddBatch()
	client := bridgetest.Connect(t, b)
	const calls = `"calls":[{"tool":"spawn","arguments":{"id":9007199254740993}},{"tool":"open"},{"tool":"spawn","arguments":"{\"id\":2}"}]`

	report := client.CallError("batch", `{`+calls+`}`)
	check.Says(t, report, `{"results":[{"tool":"spawn","status":"ok","result":{"id":9007199254740993}},{"tool":"open","status":"failed","error":"the game refused: locked`,
		`{"tool":"spawn","status":"skipped"}]}`)
	check.Equal(t, fake.Wait(1).Params, `{"id":9007199254740993,"kind":"rat"}`)
	check.Equal(t, fake.Runs("spawn"), 1)

	check.Equal(t, strings.Count(client.CallError("batch", `{"continue_on_error":true,`+calls+`}`), `"ok"`), 2)
	check.Equal(t, fake.Wait(5).Params, `{"id":2,"kind":"rat"}`)
}

func TestFiltersAndGatesHoldInsideABatch(t *testing.T) {
	b := newBridge(t, &bridge.Options{ReadOnly: true})
	addText(b, bridge.Tool{Name: "doc", ReadOnly: true}, "manual")
	addText(b, bridge.Tool{Name: "look", ReadOnly: true}, "a door")
	addText(b, bridge.Tool{Name: "wipe"}, "wiped")
	b.Gate("doc", "look")
	b.AddBatch()

	check.Says(t, failure(t, b, "batch", `{"calls":[{"tool":"wipe"}]}`), "turns it off")
	check.Says(t, failure(t, b, "batch", `{"calls":[{"tool":"look"}]}`), "call doc first")
	check.Says(t, call(t, b, "batch", `{"calls":[{"tool":"doc"},{"tool":"look"}]}`), "a door")
}

func TestABatchIsBounded(t *testing.T) {
	b := newBridge(t, nil)
	bridge.Add(b, bridge.Tool{Name: "huge"}, func(context.Context, none) (bridge.Image, error) {
		return bridge.Image{Data: make([]byte, 33<<20)}, nil
	})
	b.AddBatch()
	times := func(n int) string {
		return `{"calls":[` + strings.Repeat(`{"tool":"huge"},`, n-1) + `{"tool":"huge"}]}`
	}

	check.Says(t, failure(t, b, "batch", times(101)), "100")
	check.Says(t, failure(t, b, "batch", times(3)), "exceed 64 MiB")
	check.Says(t, failure(t, b, "batch", `{"calls":[{"tool":"batch"}]}`), "cannot hold a batch")
}

func TestABatchKeepsItsImagesEvenIfItFails(t *testing.T) {
	b := newBridge(t, nil)
	bridge.Add(b, bridge.Tool{Name: "shot"}, func(context.Context, none) (bridge.Image, error) { return bridge.Image{Data: picture(t)}, nil })
	b.AddBatch()

	result := raw(t, bridgetest.Connect(t, b), "batch", `{"calls":[{"tool":"shot"},{"tool":"missing"}]}`)
	check.Equal(t, result.IsError, true)
	check.Equal(t, len(result.Content), 2)
}
