package redact

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// Logger returns a logger that writes to log with the secrets hidden in every
// message and attribute: those that [Text] finds, and those under a secret's name.
// For a nil log it discards everything.
func Logger(log *slog.Logger) *slog.Logger {
	if log == nil {
		return slog.New(slog.DiscardHandler)
	}
	if _, done := log.Handler().(handler); done {
		return log
	}
	return slog.New(handler{Handler: log.Handler()})
}

type handler struct {
	slog.Handler
	secret bool // inside a group with a secret's name
}

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	clean := slog.NewRecord(r.Time, r.Level, Text(r.Message), r.PC)
	r.Attrs(func(a slog.Attr) bool {
		clean.AddAttrs(h.attr(a))
		return true
	})
	return h.Handler.Handle(ctx, clean)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(h.attrs(attrs)), h.secret}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.secret || isSecret([]byte(name))}
}

func (h handler) attrs(attrs []slog.Attr) []slog.Attr {
	clean := make([]slog.Attr, len(attrs))
	for i, a := range attrs {
		clean[i] = h.attr(a)
	}
	return clean
}

func (h handler) attr(a slog.Attr) slog.Attr {
	a.Value = a.Value.Resolve()
	switch {
	case a.Value.Kind() == slog.KindBool:
	case h.secret || isSecret([]byte(a.Key)):
		return slog.String(a.Key, mark)
	case a.Value.Kind() == slog.KindGroup:
		return slog.GroupAttrs(a.Key, h.attrs(a.Value.Group())...)
	case a.Value.Kind() == slog.KindString:
		return slog.String(a.Key, Text(a.Value.String()))
	case a.Value.Kind() == slog.KindAny:
		// A value with nothing to hide keeps its type, for the handler's sake.
		for _, form := range forms(a.Value.Any()) {
			if clean := Text(form); clean != form {
				return slog.String(a.Key, clean)
			}
		}
	}
	return a
}

// forms returns the ways in which a handler may write v.
func forms(v any) []string {
	switch v := v.(type) {
	case []byte:
		return []string{string(v)}
	case json.RawMessage:
		return []string{string(v)}
	case error:
		return []string{fmt.Sprint(v)} // which survives a nil pointer
	}
	doc, _ := jsonx.Marshal(v) // what cannot be marshalled still has the other forms
	return []string{string(doc), fmt.Sprintf("%+v", v), fmt.Sprintf("%#v", v)}
}
