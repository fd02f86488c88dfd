package redact_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/internal/redact"
)

type lazy struct{}

func (lazy) LogValue() slog.Value { return slog.StringValue(`{"token":"S3CR"}`) }

func TestNoPathToALogShowsASecret(t *testing.T) {
	const doc = `{"token":"S3CR"}`
	for name, write := range map[string]func(*slog.Logger){
		"message":       func(l *slog.Logger) { l.Info("got " + doc) },
		"error":         func(l *slog.Logger) { l.Info("", "error", errors.New("refused; data: "+doc)) },
		"quoted error":  func(l *slog.Logger) { l.Info("", "error", fmt.Errorf("sent %q: odd", doc+"\x00")) },
		"URL":           func(l *slog.Logger) { l.Info("", "error", errors.New(`Get "http://h/?a=1&api_key=S3CR": EOF`)) },
		"sentence":      func(l *slog.Logger) { l.Info(`password: "S3CR S3CR" is too long`) },
		"bytes":         func(l *slog.Logger) { l.Info("", "a", []byte(doc), "b", json.RawMessage(doc)) },
		"name":          func(l *slog.Logger) { l.Info("", "password", []string{"S3CR"}) },
		"map":           func(l *slog.Logger) { l.Info("", "panic", map[string]any{"token": "S3CR"}) },
		"private field": func(l *slog.Logger) { l.Info("", "panic", struct{ token string }{"S3CR"}) },
		"group":         func(l *slog.Logger) { l.Info("", slog.Group("g", "a", doc)) },
		"secret group":  func(l *slog.Logger) { l.WithGroup("secret").Info("", "a", "S3CR") },
		"With":          func(l *slog.Logger) { l.With("a", doc).Info("") },
		"LogValuer":     func(l *slog.Logger) { l.Info("", "a", lazy{}) },
		"by value":      func(l *slog.Logger) { l.Info("", "error", fmt.Errorf("%q", `rcon by"S3CR status`)) },
	} {
		var out bytes.Buffer
		redact.Add(`by"S3CR`)
		write(redact.Logger(slog.New(slog.NewTextHandler(&out, nil))))
		if got := out.String(); strings.Contains(got, "S3CR") || !strings.Contains(got, "[redacted]") {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestHarmlessAttributesKeepTheirTypes(t *testing.T) {
	var out bytes.Buffer
	redact.Logger(slog.New(slog.NewJSONHandler(&out, nil))).Info("key=W", "n", 1, "at", []int{2}, "token", true)
	if want := `"msg":"key=W","n":1,"at":[2],"token":true}`; !strings.Contains(out.String(), want) {
		t.Errorf("got %s, want %s", &out, want)
	}
}

func TestValuesAreHiddenHoweverJSONEscapesThem(t *testing.T) {
	v := redact.NewValues("", `pé/"<`, "4711", "act")
	for doc, want := range map[string]string{
		`{"a":"is p\u00e9\/\"\u003c."}`: `{"a":"is ?."}`,
		`["{\"a\":\"pé/\\\"<\"}"]`:      `["{\"a\":\"?\"}"]`,
		`[47,"4711",true]`:              `[47,"?",true]`,
		`"[redacted] caf\u00e9"`:        `"? caf\u00e9"`,
	} {
		want = strings.ReplaceAll(want, "?", "[redacted]")
		if got := string(v.JSON([]byte(doc))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if got := v.Text(doc); strings.ReplaceAll(got, `"`, "") != strings.ReplaceAll(want, `"`, "") {
			t.Errorf("as text, got %s, want %s", got, want)
		}
	}
}

func TestAValueSplitBetweenMessagesIsHidden(t *testing.T) {
	v := redact.NewValues("hunter2pw")
	if got := v.Piece("is hunt\x00\x00") + v.Piece("print\ner2pw."); got != "is [redacted]\x00\x00print\n[redacted]." {
		t.Errorf("got %q", got)
	}
}

func FuzzValues(f *testing.F) {
	f.Add(`{"a":["x\u0031y",12]}`, "1")
	f.Fuzz(func(t *testing.T, doc, secret string) {
		v := redact.NewValues(secret)
		v.Piece(redact.Text(doc))
		if got := v.JSON([]byte(doc)); json.Valid([]byte(doc)) && !json.Valid(got) {
			t.Errorf("%s became invalid: %s", doc, got)
		}
	})
}

// A witness keeps the contexts that it is given.
type witness struct {
	slog.Handler
	seen *[]context.Context
}

func (w witness) Enabled(ctx context.Context, _ slog.Level) bool {
	*w.seen = append(*w.seen, ctx)
	return true
}

func (w witness) Handle(ctx context.Context, _ slog.Record) error {
	*w.seen = append(*w.seen, ctx)
	return nil
}

func TestTheContextReachesTheHandler(t *testing.T) {
	var seen []context.Context
	redact.Logger(slog.New(witness{seen: &seen})).DebugContext(t.Context(), "sent")
	if len(seen) != 2 || seen[0] != t.Context() || seen[1] != t.Context() {
		t.Errorf("Enabled and Handle got %v", seen)
	}
}
