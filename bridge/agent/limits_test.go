package agent_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/agent"
	"github.com/gamebridge/gamebridge/internal/check"
)

func TestATurnHas110SecondsByDefault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := bridge.New("test", nil)
		defer b.Close()
		bridge.Add(b, bridge.Tool{Name: "look"}, func(context.Context, struct{}) (string, error) { return "", nil })
		silent := agent.ModelFunc(func(ctx context.Context, _ agent.Request) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		})
		began := time.Now()
		_, err := agent.New(b, silent, nil).Take(t.Context(), agent.Turn{Prompt: "Go"})
		is(t, err, context.DeadlineExceeded)
		equal(t, time.Since(began), 110*time.Second)
	})
}

func TestByDefaultAModelSees4096BytesOfAResultAnd8192OfEarlierTurns(t *testing.T) {
	model := saying(`{"action":"say","parameters":{"text":"`+strings.Repeat("x", 4100)+`"}}`, "Phew.")
	take(t, agent.New(newWorld(t, nil).Bridge, model, nil), "Go")
	check.Says(t, model.heard(1), "(4 more bytes were cut)")

	for size, messages := range map[int]int{8192: 4, 8193: 2} {
		model := saying("ok", "ok")
		a := agent.New(newWorld(t, nil).Bridge, model, nil)
		take(t, a, strings.Repeat("x", size-len(`{"prompt":""}ok`)))
		take(t, a, "Go")
		equal(t, len(model.requests[1].Messages), messages)
	}
}

func TestAServerThatNeverLoadsIsGivenUpAfterFiveMinutes(t *testing.T) {
	server := loading(t, func(int32) bool { return false })
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, err := server.Complete(t.Context(), hello)
		check.Says(t, err, "Loading model")
		equal(t, time.Since(began).Round(5*time.Second), 5*time.Minute)
	})
}
