package link_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

// Words sends `jump {"height":2}`, and reads "ok TEXT", "no TEXT" and "news TEXT".
type Words struct{}

// ID returns nil, as this wire has none. With ids, Decode must set Message.ID.
func (Words) ID(uint64) json.RawMessage { return nil }

func (Words) Encode(_ json.RawMessage, req link.Request) ([]byte, error) {
	return fmt.Appendf(nil, "%s %s", req.Method, req.Params), nil
}

func (Words) Decode(frame []byte) (link.Message, error) {
	word, text, _ := strings.Cut(string(frame), " ")
	data := link.Quote(text) // Data is JSON
	switch word {
	case "ok":
		return link.Message{Kind: link.KindReply, Data: data}, nil
	case "no":
		return link.Message{Kind: link.KindReply, Err: &link.GameError{Message: text}}, nil
	case "news":
		return link.Message{Kind: link.KindEvent, Name: "news", Data: data}, nil
	}
	return link.Message{}, errors.New("want ok, no or news")
}

func ExampleEnvelope() {
	addr := gameThatSays("ok welcome", "ok you jump")

	game := link.New(transport.TCP(addr, framing.Lines), Words{}, &link.Options{
		Handshake: func(ctx context.Context, s *link.Session) error {
			_, err := s.Call(ctx, link.Request{Method: "login", Params: []byte(`{"version":2}`)})
			return err
		},
	})
	defer game.Close()

	result, err := game.Call(context.Background(), link.Request{Method: "jump", Params: []byte(`{"height":2}`)})
	fmt.Println(string(result), err)
	// Output: "you jump" <nil>
}
