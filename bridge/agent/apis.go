package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// chat is what the requests of all three APIs share.
type chat struct {
	Model    string    `json:"model,omitempty"`
	Messages []Message `json:"messages"`
}

var errTokenLimit = fmt.Errorf("%w: it reached its limit of tokens; raise that, or ask for less", ErrCutOff)

// llama has the server apply the model's chat template, which /completion does not.
func (s *Server) llama(ctx context.Context, req Request) (string, error) {
	templated, err := s.post(ctx, "/apply-template", chat{s.Model, req.Messages}, "prompt")
	if err != nil {
		return "", err
	}
	prompt := templated.Get("prompt").Str
	response, err := s.post(ctx, "/completion", struct {
		Model     string          `json:"model,omitempty"`
		Prompt    string          `json:"prompt"`
		MaxTokens int             `json:"n_predict,omitempty"`
		Schema    json.RawMessage `json:"json_schema,omitempty"`
	}{s.Model, prompt, req.MaxTokens, req.Schema}, "content")
	switch {
	case err != nil:
		return "", err
	case response.Get("truncated").Bool():
		return "", ErrContextFull
	case response.Get("stop_type").Str == "limit":
		return "", errTokenLimit
	case req.Schema == nil && strings.HasSuffix(strings.TrimSpace(prompt), "<think>"):
		return "<think>" + response.Get("content").Str, nil // the template began the reply
	}
	return response.Get("content").Str, nil
}

func (s *Server) ollama(ctx context.Context, req Request) (string, error) {
	if s.Model == "" {
		return "", errors.New(`no model is named, which Ollama needs; give one that "ollama list" shows`)
	}
	type options struct {
		MaxTokens int `json:"num_predict,omitempty"`
	}
	response, err := s.post(ctx, "/api/chat", struct {
		chat
		Schema  json.RawMessage `json:"format,omitempty"`
		Options options         `json:"options"`
		// All four are true unless sent. Truncate and Shift would drop text without a
		// word, and thought would use up the reply's tokens.
		Stream   bool `json:"stream"`
		Truncate bool `json:"truncate"`
		Shift    bool `json:"shift"`
		Think    bool `json:"think"`
	}{chat: chat{s.Model, req.Messages}, Schema: req.Schema, Options: options{req.MaxTokens}}, "message")
	switch {
	case err != nil:
		return "", err
	case response.Get("done_reason").Str == "length":
		return "", errTokenLimit
	case !response.Get("done").Bool():
		return "", fmt.Errorf("%w: the server stopped the model; look in its log", ErrCutOff)
	}
	return messageText(response.Get("message")), nil
}

// openAI sends max_tokens, which local servers read, and its newer name only to a
// server that refuses the old. It leaves "strict" off, which would forbid optional
// parameters.
func (s *Server) openAI(ctx context.Context, req Request) (string, error) {
	var format any
	if req.Schema != nil {
		format = map[string]any{
			"type": "json_schema", "json_schema": map[string]any{"name": "reply", "schema": req.Schema},
		}
	}
	request := struct {
		chat
		MaxTokens int `json:"max_tokens,omitempty"`
		NewName   int `json:"max_completion_tokens,omitempty"`
		Format    any `json:"response_format,omitempty"`
	}{chat{s.Model, req.Messages}, req.MaxTokens, 0, format}
	response, err := s.post(ctx, chatRoute, request, "choices.0.message")
	if response.Get("error.param").Str == "max_tokens" && response.Get("error.code").Str == "unsupported_parameter" {
		request.MaxTokens, request.NewName = 0, req.MaxTokens
		response, err = s.post(ctx, chatRoute, request, "choices.0.message")
	}
	choice := response.Get("choices.0")
	switch reason, refusal := choice.Get("finish_reason").Str, choice.Get("message.refusal").Str; {
	case err != nil:
		return "", err
	case reason == "length":
		return "", errTokenLimit
	case reason == "content_filter":
		return "", fmt.Errorf("%w: the server's content filter stopped it", ErrCutOff)
	case refusal != "":
		return "", fmt.Errorf("the model refused: %s", s.quote(refusal))
	}
	return messageText(choice.Get("message")), nil
}

// messageText returns a chat message as text. A server may have split it into
// parts, and moved what looked like calls out of it, which become commands again.
func messageText(message gjson.Result) string {
	var text strings.Builder
	content := message.Get("content")
	if strings.Contains(content.Str, "\n</think>") && !strings.Contains(content.Str, "<think>") {
		text.WriteString("<think>") // the template began the reply
	}
	for _, part := range content.Array() { // a part that is thought has no "text"
		text.WriteString(cmp.Or(part.Str, part.Get("text").Str))
	}
	for _, call := range message.Get("tool_calls.#.function").Array() {
		arguments := call.Get("arguments") // an object in Ollama, and its text elsewhere
		parameters := cmp.Or(strings.TrimSpace(arguments.String()), "{}")
		if !json.Valid([]byte(parameters)) {
			parameters = arguments.Raw // still a string, so the command is refused
		}
		fmt.Fprintf(&text, "\n"+`{"action":%s,"parameters":%s}`, jsonx.Quote(call.Get("name").Str), parameters)
	}
	return text.String()
}
