package bridge

import (
	"context"
	"sync"

	"github.com/gamebridge/gamebridge/internal/redact"
	"github.com/gamebridge/gamebridge/transport/link"
)

// progress passes a handler's reports to the goroutine that waits for it.
type progress struct {
	latest chan link.Progress // nil if nobody listens

	mu      sync.Mutex
	reports int
	done    float64
}

func (p *progress) open() { p.latest = make(chan link.Progress, 1) }

func (p *progress) take() (link.Progress, bool) {
	select {
	case report := <-p.latest:
		return report, true
	default:
		return link.Progress{}, false
	}
}

// passOnProgress gives the caller the report that it has yet to get, if there is one.
func (c *call) passOnProgress() {
	if report, ok := c.progress.take(); ok {
		c.Progress(report)
	}
}

func (p *progress) count() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.reports
}

// Report tells the client how far the call that ctx belongs to has come. It
// never blocks. A report is dropped if a newer one overtakes it, or if its Done
// is no greater than the last, which MCP forbids. A game's own reports are
// passed on without this.
func Report(ctx context.Context, report link.Progress) {
	c := current(ctx)
	if c == nil || c.progress.latest == nil {
		return
	}
	p := &c.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reports++
	if p.reports == 1 || report.Done > p.done {
		p.done = report.Done
		p.take()
		report.Message = redact.InResults().Text(report.Message)
		p.latest <- report
	}
}
