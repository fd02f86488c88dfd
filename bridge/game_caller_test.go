package bridge_test

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

type wrapper struct{ inner bridge.Caller }

func (w wrapper) Unwrap() bridge.Caller { return w.inner }

func (w wrapper) Call(ctx context.Context, req link.Request) (json.RawMessage, error) {
	return w.inner.Call(ctx, req)
}

func TestAWrappedLinkKeepsItsStatusEventsAndClose(t *testing.T) {
	fake, b := newGame(t), newBridge(t, nil)
	inner := fake.Link(nil)
	game := b.Attach("game", wrapper{wrapper{inner}})

	check.Equal(t, game.Connect(t.Context()), nil)
	check.Equal(t, game.Status().State, link.StateConnected)
	check.Equal(t, game.Events(), inner.Events())
	b.Close()
	check.Equal(t, inner.Status().State, link.StateClosed)
}

func TestMistakesInAWireStopStartUp(t *testing.T) {
	b := newBridge(t, nil)
	b.Attach("unframed", wrapper{link.New(transport.TCP("127.0.0.1:1", nil), link.JSONRPC(), nil)})
	b.Attach("wide", link.New(transport.TCP("127.0.0.1:1", framing.LengthPrefix{Width: 32}), link.JSONRPC(), nil))
	b.Attach("schemeless", link.Post(&transport.HTTP{URL: "localhost:1"}, link.JSONRPC(), nil))
	b.Attach("absent", nil)
	web := &transport.HTTP{URL: "http://127.0.0.1:1"}
	b.Attach("verbless", link.Routes(web, map[string]string{"look": "/look"}, link.Format{}, nil))
	routed := b.Attach("routed", link.Routes(web, map[string]string{"look": http.MethodGet + " /look"}, link.Format{}, nil))
	bridge.Forward[none](b, routed, bridge.Tool{Name: "jump"})

	check.Says(t, b.Err(), `"unframed"`, `"wide"`, `"schemeless"`, `"absent"`, `"verbless"`, `tool "jump"`)
}
