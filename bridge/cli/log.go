package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/gamebridge/gamebridge/internal/redact"
	"github.com/gamebridge/gamebridge/internal/stdio"
)

func (p *program) openLog() (err error) {
	f := &p.flags
	if p.command == "serve" {
		p.env.Stderr = p.spool
	}
	if handler := p.app.LogHandler; handler != nil && f.logFile == "" {
		if f.isSet("log-level") {
			handler = leveled{handler, slog.Level(f.logLevel)}
		}
		p.env.Logger = redact.Logger(slog.New(handler))
		return nil
	}
	var file *os.File
	switch {
	case f.logFile != "":
		file, err = os.OpenFile(f.logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	case p.app.OpenLog != nil && f.replay == "":
		file, err = p.app.OpenLog()
	}
	out, level := p.spool, slog.Level(f.logLevel)
	switch {
	case err != nil:
		return fmt.Errorf("opening the log: %w; name another with --log-file", err)
	case file != nil:
		out = newSpool(file)
		p.closers = append(p.closers, file, out)
		if p.command == "serve" {
			p.say("%s logs to %s", p.app.Name, file.Name())
		}
	case p.command != "serve" && !f.isSet("log-level"):
		level = slog.LevelWarn // a person wants the result, not the story
	}
	p.env.Logger = redact.Logger(slog.New(newLineHandler(out, level)))
	return nil
}

// leveled is a handler with another level than its own.
type leveled struct {
	slog.Handler
	level slog.Level
}

func (h leveled) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h leveled) WithAttrs(attrs []slog.Attr) slog.Handler {
	return leveled{h.Handler.WithAttrs(attrs), h.level}
}

func (h leveled) WithGroup(name string) slog.Handler {
	return leveled{h.Handler.WithGroup(name), h.level}
}

func newSpool(out io.Writer) *stdio.Spool {
	return stdio.NewSpool(out, func(dropped int) string {
		return logLine(time.Now(), slog.LevelWarn,
			fmt.Sprintf("log lines were dropped, because they were not read in time count=%d", dropped))
	})
}

func logLine(when time.Time, level slog.Level, text string) string {
	return fmt.Sprintf("[%s] [%s] [PID:%d] %s\n",
		when.UTC().Format("2006-01-02T15:04:05.000Z"), level, os.Getpid(), text)
}

// A lineHandler writes each record on one line:
//
//	[2026-04-07T19:30:45.123Z] [INFO] [PID:12345] message key=value
type lineHandler struct {
	slog.Handler // formats the attributes, into sink.attrs
	sink         *sink
}

type sink struct {
	mu    sync.Mutex
	out   io.Writer
	attrs bytes.Buffer
}

func newLineHandler(out io.Writer, level slog.Level) slog.Handler {
	s := &sink{out: out}
	return lineHandler{sink: s, Handler: slog.NewTextHandler(&s.attrs, &slog.HandlerOptions{Level: level})}
}

func (h lineHandler) Handle(ctx context.Context, r slog.Record) error {
	h.sink.mu.Lock()
	defer h.sink.mu.Unlock()
	h.sink.attrs.Reset()
	// ReplaceAttr could not tell the record's level from an attribute of that name.
	bare := r
	bare.Time, bare.Level, bare.Message = time.Time{}, slog.LevelInfo, ""
	if err := h.Handler.Handle(ctx, bare); err != nil {
		return err
	}
	text := strings.TrimSpace(printable(r.Message) + strings.TrimPrefix(h.sink.attrs.String(), `level=INFO msg=""`))
	_, err := io.WriteString(h.sink.out, logLine(r.Time, r.Level, text))
	return err
}

func (h lineHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return lineHandler{h.Handler.WithAttrs(attrs), h.sink}
}

func (h lineHandler) WithGroup(name string) slog.Handler {
	return lineHandler{h.Handler.WithGroup(name), h.sink}
}
