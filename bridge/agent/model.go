package agent

import (
	"context"
	"encoding/json"
	"errors"
)

// A Model writes the next message of a conversation. A [*Server] is one.
type Model interface {
	// Complete returns the whole reply, or else an error, and returns soon after
	// ctx ends. A reply that was stopped early is [ErrCutOff], and a conversation
	// that does not fit is [ErrContextFull]. Agents that share a Model call it
	// concurrently.
	Complete(ctx context.Context, req Request) (string, error)
}

// ModelFunc makes a function a [Model].
type ModelFunc func(context.Context, Request) (string, error)

// Complete implements [Model].
func (f ModelFunc) Complete(ctx context.Context, req Request) (string, error) { return f(ctx, req) }

// A Request asks a [Model] for one reply.
type Request struct {
	// Messages begin with the system's. The user's and the assistant's then
	// alternate, and the user's come first and last.
	Messages []Message
	// Schema, if set, is a JSON Schema to which the reply should be held.
	Schema json.RawMessage
	// MaxTokens caps the reply. Zero leaves that to the server.
	MaxTokens int
}

// A Message is one part of a conversation.
type Message struct {
	// Role is "system", "user" or "assistant".
	Role string `json:"role"`
	// Content is what was said.
	Content string `json:"content"`
}

var (
	// ErrCutOff reports a reply that stopped before its end. None of it is run.
	ErrCutOff = errors.New("the model's reply was cut off, so none of it was run")

	// ErrContextFull reports a conversation that is too long for the model.
	ErrContextFull = errors.New("the conversation does not fit the model's context; give the server a larger one, " +
		"or offer fewer tools")
)
