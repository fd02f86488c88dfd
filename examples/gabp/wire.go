package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/bridge/launch"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

// envelope writes what the specification demands, and reads what mods send: they
// add keys, and give the unused one of result and error as null.
var envelope = link.Format{
	IDKey: "id", IDs: link.UUIDs, MethodKey: "method", ParamsKey: "params",
	Constants: map[string]any{"v": "gabp/1", "type": "request"},
	Reply:     link.Match{Path: "type", Value: "response"},
	Result:    "result", Failure: []link.Match{{Path: "error"}, {Path: "result.success", Value: false}},
	Event: "channel", EventData: "payload",
	// Lib.GAB takes Content-Length for a count of characters, and would wait for ever for the rest.
	ASCII: true,
}

// A mod is a link that holds writes back for attention, and hangs up with care.
type mod struct {
	*link.Link
	log          *slog.Logger
	hasAttention atomic.Bool  // as its latest welcome says
	owed         atomic.Int64 // responses, on its latest connection
}

func socket(addr string) transport.Transport {
	tcp := transport.TCP(addr, frames{framing.ContentLength{ContentType: "application/json"}})
	tcp.QuickAck = true // Lib.GAB's body waits until its header is acknowledged
	return tcp
}

// newLink takes port 0 for a free one, which a game that we start is told.
func newLink(addr, token string, log *slog.Logger) *mod {
	m, tcp := &mod{log: log}, socket(addr)
	if strings.HasSuffix(addr, ":0") {
		tcp = launch.FreePort(socket)
	}
	counted := transport.Wrap(tcp, func(_ context.Context, conn transport.Conn) (transport.Conn, error) {
		m.owed.Store(0)
		return tally{conn, &m.owed}, nil
	})
	hello := request("session/hello", map[string]any{
		"token": token, "bridgeVersion": "1.0.0", "launchId": uuid.NewString(),
		"platform": strings.Replace(runtime.GOOS, "darwin", "macos", 1),
	})
	m.Link = link.New(counted, envelope, &link.Options{
		Logger: log, Secrets: []string{token},
		Hint: "Start the game with its GABP mod, and give both sides the same GABP_SERVER_PORT and GABP_TOKEN.",
		Handshake: func(ctx context.Context, s *link.Session) error {
			welcome, err := s.Call(ctx, hello)
			switch refused := errors.As(err, new(*link.GameError)); {
			case refused && token == "":
				return fmt.Errorf("%w; GABP_TOKEN is not set", err)
			case refused:
				return fmt.Errorf("%w; check that GABP_TOKEN is the token of this run of the game", err)
			case err != nil:
				return err
			}
			m.hasAttention.Store(gjson.GetBytes(welcome, `capabilities.methods.#(=="`+currentAttention+`")`).Exists())
			return subscribe(ctx, s, welcome, log)
		},
	})
	return m
}

// subscribe asks for every channel in the welcome. A refusal costs only events.
func subscribe(ctx context.Context, s *link.Session, welcome json.RawMessage, log *slog.Logger) error {
	var channels []string
	for _, channel := range gjson.GetBytes(welcome, "capabilities.events").Array() {
		channels = append(channels, channel.String())
	}
	if len(channels) == 0 {
		return nil
	}
	slices.Sort(channels)
	_, err := s.Call(ctx, request("events/subscribe", map[string]any{"channels": slices.Compact(channels)}))
	if errors.As(err, new(*link.GameError)) {
		log.Warn("the mod will send no events", "error", err)
		return nil
	}
	return err
}

func request(method string, params map[string]any) link.Request {
	doc, _ := json.Marshal(params) // strings, and JSON that has been checked
	return link.Request{Method: method, Params: doc}
}
