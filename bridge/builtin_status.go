package bridge

import (
	"cmp"
	"context"
	"time"

	"github.com/gamebridge/gamebridge/transport/link"
)

type gameStatus struct {
	Name      string     `json:"name"`
	State     link.State `json:"state"`
	Address   string     `json:"address,omitempty"`
	LastError string     `json:"last_error,omitempty"`
	ErrorAge  string     `json:"last_error_age,omitempty"`
	LastReply time.Time  `json:"last_reply,omitzero"`
	InFlight  int        `json:"calls_in_flight"`
}

// AddStatus adds the tool game_status, which answers at once, even while every
// other call hangs, and sends the game nothing.
func (b *Bridge) AddStatus() {
	Add(b, Tool{
		Name: "game_status", ReadOnly: true, ClosedWorld: true, Local: true, Pinned: true, Meta: builtIn,
		Description: "Show the state of the connection to the game, at once. Use it when a call fails or hangs.",
	}, func(context.Context, struct{}) (any, error) {
		games := []gameStatus{}
		for _, g := range b.Games() {
			s := g.Status()
			status := gameStatus{
				Name: g.Name(), State: cmp.Or(s.State, "unknown"), Address: s.Addr,
				LastReply: s.LastReply.Truncate(time.Millisecond), InFlight: s.InFlight,
			}
			if s.LastError != nil {
				status.LastError = s.LastError.Error()
			}
			if !s.LastErrorAt.IsZero() {
				status.ErrorAge = time.Since(s.LastErrorAt).Round(time.Second).String()
			}
			games = append(games, status)
		}
		return map[string]any{"games": games}, nil
	})
}
