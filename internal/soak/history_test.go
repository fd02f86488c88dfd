package soak

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/transport/link"
)

// A history sets the times that a console was lost beside the notices that its
// clients got. A nil one keeps nothing.
type history struct {
	mu      sync.Mutex
	clock   int
	losses  int
	notices [3]int // for each client
	spans   []span // for each call
}

type span struct {
	client       int
	began, ended int // by the history's clock
	life         int // how many losses came before the call last ran
	answered     bool
	told         bool // its result had the notice, or may have had it and was never read
}

func (h *history) change(f func()) {
	if h != nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.clock++
		f()
	}
}

func (h *history) lose() { h.change(func() { h.losses++ }) }

func (h *history) ran(call int) { h.change(func() { h.spans[call].life = h.losses }) }

func (h *history) begin(call, client int) {
	h.change(func() { h.spans[call] = span{client: client, began: h.clock} })
}

// end takes a nil result for a call that its client gave up.
func (h *history) end(call int, result *mcp.CallToolResult) {
	h.change(func() {
		s := &h.spans[call]
		if s.ended, s.told = h.clock, result == nil; result == nil {
			return
		}
		s.answered = !result.IsError
		for _, block := range result.Content[1:] {
			// A client with no session is told again and again, with the age of the loss.
			text := block.(*mcp.TextContent).Text
			s.told = s.told || strings.Contains(text, "was lost and has come back")
			if strings.Contains(text, "has come back since your last call") {
				h.notices[s.client]++
			}
		}
	})
}

// check is for when the run has ended. If a client was answered in two lives of the
// game, one of its calls from the first answer to the second must have told it.
func (h *history) check(l *ledger) {
	for client, notices := range h.notices {
		if notices > h.losses {
			l.breach(falseNotice, "client %d got %d notices of %d losses", client, notices, h.losses)
		}
		calls := slices.DeleteFunc(slices.Clone(h.spans), func(s span) bool { return s.client != client || s.ended == 0 })
		told := slices.DeleteFunc(slices.Clone(calls), func(s span) bool { return !s.told })
		answers := slices.DeleteFunc(calls, func(s span) bool { return !s.answered })
		slices.SortFunc(answers, func(a, b span) int { return a.ended - b.ended })
		for i := 1; i < len(answers); i++ {
			before, after := answers[i-1], answers[i]
			if before.life < after.life && !slices.ContainsFunc(told, func(s span) bool { return s.ended > before.began && s.began < after.ended }) {
				l.breach(silentLoss, "client %d was answered in life %d and then in life %d", client, before.life, after.life)
			}
		}
	}
}

// miscounting is a link whose count of restarts goes through a function.
type miscounting struct {
	*link.Link
	count func(restarts int) int
}

func (m miscounting) Status() link.Status {
	status := m.Link.Status()
	status.Restarts = m.count(status.Restarts)
	return status
}

// miscount gives count the true number, and how often it has been asked for.
func miscount(count func(restarts, asked int) int) *soak {
	var asked atomic.Int64
	return &soak{wire: socketConsole, calls: 600, wrap: func(l *link.Link) bridge.Caller {
		return miscounting{l, func(restarts int) int { return count(restarts, int(asked.Add(1))) }}
	}}
}

func TestTheSoakCatchesALossThatIsNotToldAtOnce(t *testing.T) {
	catches(t, miscount(func(restarts, asked int) int {
		if asked%20 != 0 {
			return 0
		}
		return restarts
	}), silentLoss)
}

func TestTheSoakCatchesALossThatIsToldAgain(t *testing.T) {
	catches(t, miscount(func(restarts, asked int) int { return restarts * asked }), falseNotice)
}
