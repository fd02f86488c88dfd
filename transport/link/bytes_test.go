package link_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"testing"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

// saying returns a link to a game on a loopback port that answers every message with frames.
func saying(t *testing.T, e link.Envelope, opts *link.Options, frames ...string) *link.Link {
	game := bridgetest.NewGame(t, framing.LittleEndian32, link.Format{})
	game.HandleRaw(func(*bridgetest.Request) []string { return frames })
	return closing(t, link.New(game.Transport(), e, opts))
}

// verbatim takes each message for a result, without looking at it.
type verbatim struct{ link.Format }

func (verbatim) Decode(frame []byte) (link.Message, error) {
	return link.Message{Kind: link.KindReply, Data: frame}, nil
}

func TestBytesThatAreNotUTF8AreEscapedInEveryKindOfResult(t *testing.T) {
	const sent, want = "\xef\xbe\xad\xde caf\xe9 世", `"\\xef\\xbe\\xad\\xde caf\\xe9 世"`
	planned := parted{link.Plan{Result: func(whole []byte) (json.RawMessage, *link.GameError) { return whole, nil }}}
	for name, l := range map[string]*link.Link{
		"parts":        saying(t, parted{}, nil, "+"+sent[:2], "."+sent[2:]),
		"Plan.Result":  saying(t, planned, nil, "."+sent),
		"Format":       saying(t, statusFormat, nil, `{"result":"`+sent+`"}`),
		"own JSON":     saying(t, verbatim{}, nil, `"`+sent+`"`),
		"own bytes":    saying(t, verbatim{}, nil, sent),
		"the manual's": saying(t, Words{}, nil, "ok "+sent),
		"HTTP":         closing(t, link.Post(webGame(t, http.StatusOK, sent), link.Format{}, nil)),
	} {
		t.Run(name, func(t *testing.T) { echo(t.Context(), l, "").is(t, want) })
	}
}

func TestBytesThatAreNotUTF8AreEscapedInRefusals(t *testing.T) {
	for name, l := range map[string]*link.Link{
		"own":    saying(t, parted{}, nil, "?caf\xe9"),
		"Format": saying(t, statusFormat, nil, "{\"status\":\"error\",\"message\":\"caf\xe9\"}"),
		"HTTP":   closing(t, link.Post(webGame(t, http.StatusNotFound, "caf\xe9"), link.Format{}, nil)),
	} {
		var refusal *link.GameError
		if err := echo(t.Context(), l, "").err; !errors.As(err, &refusal) || refusal.Message != `caf\xe9` {
			t.Errorf("%s: got %q", name, err)
		}
	}
	check.Says(t, &link.Failure{Cause: errors.New("caf\xe9")}, `caf\xe9`)
}

// newsy makes an event of a message that begins with !, and names it by its content.
type newsy struct{ parted }

func (n newsy) Decode(frame []byte) (link.Message, error) {
	if frame[0] == '!' {
		return link.Message{Kind: link.KindEvent, Name: string(frame[1:]), Data: frame[1:]}, nil
	}
	return n.parted.Decode(frame)
}

func TestBytesThatAreNotUTF8AreEscapedInEventsProgressAndTheLog(t *testing.T) {
	var log bytes.Buffer
	logger := slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	l := saying(t, newsy{}, &link.Options{Logger: logger}, "!\xe9", "%\xe8", ".")
	var report string
	_, err := l.Call(t.Context(), link.Request{Method: "go", Progress: func(p link.Progress) { report = p.Message }})
	check.Equal(t, err, nil)
	check.Equal(t, report, `\xe8`)
	for event := range l.Events().After(t.Context(), 0) {
		check.Equal(t, event.Name+" "+string(event.Data), `\xe9 "\\xe9"`)
		break
	}
	l.Close()
	check.Says(t, log.String(), `"!\\xe9"`)
}

func TestASecretBesideAStrayByteIsStillHidden(t *testing.T) {
	const secret = "éclair-42-café"
	for _, around := range [][2]string{{"\xff", ""}, {"", "\xff"}, {"\xff", "\xff"}, {"\xff ", ""}} {
		l := saying(t, parted{}, &link.Options{Secrets: []string{secret}}, "."+around[0]+secret+around[1])
		got := echo(t.Context(), l, "").result
		check.Says(t, got, "[redacted]")
		check.Omits(t, got, "clair")
	}
}
