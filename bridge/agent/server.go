package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/internal/redact"
	"github.com/gamebridge/gamebridge/transport"
)

const (
	// loadingWait bounds the wait for a server that is loading, busy or limiting our rate.
	loadingWait = 5 * time.Minute
	// limitedWait is the pause after a 429 that names none. Refused requests may count too.
	limitedWait = 5 * time.Second
	// maxResponse has room for llama.cpp, which sends the prompt and the grammar back.
	maxResponse = 16 << 20
)

// An API is a way of talking to a model server.
type API string

// The APIs that a [Server] speaks.
const (
	// Llama is llama.cpp's /apply-template and /completion.
	Llama API = "llama"
	// Ollama is Ollama's /api/chat.
	Ollama API = "ollama"
	// OpenAI is /v1/chat/completions, which most servers offer.
	OpenAI API = "openai"
)

// MarshalText returns the API's name.
func (a API) MarshalText() ([]byte, error) { return []byte(a), nil }

// UnmarshalText reads a name in any letter case, so that an API can be a flag.
func (a *API) UnmarshalText(text []byte) error {
	name := API(strings.ToLower(string(text)))
	if name != Llama && name != Ollama && name != OpenAI {
		return fmt.Errorf("the API is %s, %s or %s, not %q", Llama, Ollama, OpenAI, text)
	}
	*a = name
	return nil
}

// A Server is a [Model] behind an HTTP API. While it answers 503, as it does
// when loading, or 429, a request is repeated for up to 5 minutes, and no sooner
// than Retry-After says. No proxy is used.
type Server struct {
	// URL is the server's base, like "http://127.0.0.1:8080". It is required. It
	// may end in a version, like /v1 or /v1beta/openai, or in
	// the route that the API uses.
	URL string
	// API is how to talk to it. Empty means [Llama].
	API API
	// Model names the model. Ollama needs it, as does any server that has several.
	Model string
	// Key, if set, is sent as a bearer token.
	Key string
}

// Complete implements [Model].
func (s *Server) Complete(ctx context.Context, req Request) (string, error) {
	var api API
	if err := api.UnmarshalText([]byte(cmp.Or(s.API, Llama))); err != nil {
		return "", err
	}
	switch api {
	case Ollama:
		return s.ollama(ctx, req)
	case OpenAI:
		return s.openAI(ctx, req)
	default:
		return s.llama(ctx, req)
	}
}

const chatRoute = "/chat/completions"

var (
	route = regexp.MustCompile(`(/v1|/v1/chat/completions|/completion|/api|/api/chat)?/*$`)
	// chatBase finds all that comes before chatRoute, in a path that gives it.
	chatBase = regexp.MustCompile(`^(?:(.*)/chat/completions|(.*/v\d+(?:(?:alpha|beta)\d*)?(?:/openai)?))/*$`)
)

// endpoint returns the base URL for the given route.
func (s *Server) endpoint(path string) *transport.HTTP {
	h := &transport.HTTP{URL: s.URL, MaxBody: maxResponse}
	if u, err := url.Parse(s.URL); err == nil && u.Host != "" { // or else the exchange says what is wrong
		switch {
		case path != chatRoute:
			u.Path = route.ReplaceAllString(u.Path, "")
		case chatBase.MatchString(u.Path):
			u.Path = chatBase.ReplaceAllString(u.Path, "$1$2")
		default:
			u.Path = route.ReplaceAllString(u.Path, "") + "/v1"
		}
		h.URL = u.String()
	}
	if s.Key != "" {
		redact.AddOwn(s.Key)
		h.Header = http.Header{"Authorization": {"Bearer " + s.Key}}
	}
	return h
}

// post sends a request, and returns the response. Without a member at want, that is an error.
func (s *Server) post(ctx context.Context, path string, request any, want string) (gjson.Result, error) {
	body, err := jsonx.Marshal(request)
	if err != nil {
		return gjson.Result{}, fmt.Errorf("the request's schema is not JSON: %w", err)
	}
	h := s.endpoint(path)
	status, raw, err := exchange(ctx, h, path, body)
	response := jsonx.Parse(raw)
	switch {
	case errors.Is(err, transport.ErrNotWritten):
		err = fmt.Errorf("%w; start it, and check its URL", err)
	case errors.Is(err, framing.ErrTooLarge):
		err = fmt.Errorf("the answer is over %d MiB; check the URL", maxResponse>>20)
	case err != nil:
	case passing(status, raw) && ctx.Err() != nil:
		err = fmt.Errorf("%w (%w)", s.refusal(status, raw), context.Cause(ctx))
	case status != http.StatusOK || response.Get("error").Type != gjson.Null:
		err = s.refusal(status, raw)
	case !json.Valid(raw) || !response.Get(want).Exists():
		err = fmt.Errorf("the answer to %s has no %s; check the choice of API: %s", path, want, s.quote(string(raw)))
	default:
		return response, nil
	}
	return response, fmt.Errorf("the model server at %s: %w", h, err)
}

// passing reports whether a refusal may end by itself, which a lack of credit does not.
func passing(status int, raw []byte) bool {
	return status == http.StatusServiceUnavailable ||
		status == http.StatusTooManyRequests && jsonx.Parse(raw).Get("error.code").Str != "insufficient_quota"
}

// retryAfter returns the least pause after a refusal. The header has seconds or a date.
func retryAfter(status int, header string) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	if status == http.StatusTooManyRequests {
		return limitedWait
	}
	return 0
}

// exchange posts body until the server's refusal has passed, or cannot pass in time.
func exchange(ctx context.Context, h *transport.HTTP, path string, body []byte) (status int, raw []byte, err error) {
	delays := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(50*time.Millisecond), backoff.WithMaxInterval(time.Second),
		backoff.WithMaxElapsedTime(loadingWait))
	var header string
	h.OnHeader = func(all http.Header) { header = all.Get("Retry-After") }
	for waited := false; ; waited = true {
		latest, answer, err := h.Exchange(ctx, http.MethodPost, path, body)
		if err != nil && waited && ctx.Err() != nil {
			return status, raw, nil // the last answer says more than the deadline does
		}
		status, raw = latest, answer
		delay, asked := delays.NextBackOff(), retryAfter(status, header)
		deadline, bounded := ctx.Deadline()
		tooLate := asked > loadingWait-delays.GetElapsedTime() || asked > 0 && bounded && asked > time.Until(deadline)
		if !passing(status, raw) || delay == backoff.Stop || tooLate {
			return status, raw, err
		}
		select {
		case <-time.After(max(delay, asked)):
		case <-ctx.Done():
		}
	}
}

// contextFull matches the types, codes and words with which servers say so.
var contextFull = regexp.MustCompile(
	`exceed_context_size_error|context_length_exceeded|exceeds the context length|maximum context length`)

// refusal words a failure. Its "error" is text in Ollama, and an object elsewhere.
func (s *Server) refusal(status int, raw []byte) error {
	response := jsonx.Parse(raw)
	if response.IsArray() { // as Gemini sends it
		response = response.Get("0")
	}
	message := cmp.Or(response.Get("error.message").Str, response.Get("error").Str, response.Get("message").Str,
		string(raw))
	err := fmt.Errorf("HTTP %d %s", status, s.quote(message))
	switch {
	case contextFull.Match(raw):
		return fmt.Errorf("%w: %w", ErrContextFull, err)
	case status == http.StatusServiceUnavailable:
		return fmt.Errorf("%w; it is still loading or busy, so try again later", err)
	case status == http.StatusTooManyRequests:
		return fmt.Errorf("%w; try again later, or check the account's limits and credit", err)
	case status == http.StatusNotFound:
		return fmt.Errorf("%w; check the URL, the choice of API and the model's name", err)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("%w; check the key", err)
	}
	return err
}

// quote makes a server's words fit for an error. Some servers repeat a wrong key.
func (s *Server) quote(words string) string {
	if s.Key != "" {
		words = strings.ReplaceAll(words, s.Key, "***")
	}
	return fmt.Sprintf("%.500q", strings.TrimSpace(words))
}
