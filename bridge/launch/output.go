package launch

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/internal/redact"
)

const (
	// maxTail is the output that is kept, and maxFile what may gather before the
	// rest is dropped.
	maxTail = 64 << 10
	maxFile = 8 << 20
)

// An output gathers what a game prints. It goes to a file, since a pipe would
// break a game that outlives the bridge, and stall one that nobody reads.
type output struct {
	mu           sync.Mutex
	ours, theirs *os.File // nil once the game has ended
	earlier      string   // the end of what has been dropped from the file
}

func capture(cmd *exec.Cmd) (*output, error) {
	ours, err := os.CreateTemp("", "gamebridge-output-*")
	if err != nil {
		return nil, err
	}
	// Appending keeps the game's writes in place when the file is emptied.
	theirs, err := os.OpenFile(ours.Name(), os.O_WRONLY|os.O_APPEND, 0)
	_ = os.Remove(ours.Name()) // Windows refuses while it is open, so close tries again
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	cmd.Stdout, cmd.Stderr = theirs, theirs
	return &output{ours: ours, theirs: theirs}, nil
}

// bound keeps the file small until the game is gone.
func (o *output) bound(gone <-chan struct{}) {
	defer o.close()
	for tick := time.Tick(time.Second); ; {
		select {
		case <-gone:
			return
		case <-tick:
		}
		o.mu.Lock()
		if text, size := o.read(); size > maxFile && o.ours.Truncate(0) == nil {
			o.earlier = text
		}
		o.mu.Unlock()
	}
}

func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.earlier, _ = o.read()
	o.ours.Close()
	o.theirs.Close()
	_ = os.Remove(o.ours.Name())
	o.ours, o.theirs = nil, nil
}

// read returns the end of the output, and the size of the file. It needs the lock.
func (o *output) read() (text string, size int64) {
	info, err := o.ours.Stat()
	if err != nil {
		return o.earlier, 0
	}
	end := make([]byte, min(info.Size(), maxTail))
	n, _ := o.ours.ReadAt(end, info.Size()-int64(len(end))) // what could be read will do
	text = o.earlier + string(end[:n])
	return text[max(len(text)-maxTail, 0):], info.Size()
}

// tail returns the last n lines, with secrets hidden.
func (o *output) tail(n int) string {
	o.mu.Lock()
	text, _ := o.read()
	o.mu.Unlock()
	if _, whole, ok := strings.Cut(text, "\n"); len(text) == maxTail && ok {
		text = whole // the first line may begin inside a secret
	}
	lines := strings.Split(strings.TrimSpace(redact.InLogs().Text(text)), "\n")
	text = strings.Join(lines[max(len(lines)-n, 0):], "\n")
	if text == "" {
		return "(It printed nothing.)"
	}
	return jsonx.EscapeText(strings.ReplaceAll(text, "\r", ""))
}
