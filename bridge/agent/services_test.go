package agent_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/bridge/agent"
	"github.com/gamebridge/gamebridge/internal/check"
)

const greeting = `{"choices":[{"message":{"content":"Hello"}}]}`

func TestARateLimitIsWaitedOutForAsLongAsTheServerSays(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	t.Parallel()
	var refused atomic.Pointer[time.Time]
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if now := time.Now(); refused.CompareAndSwap(nil, &now) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		} else if waited := now.Sub(*refused.Load()); waited < time.Second {
			t.Errorf("it asked again after %v", waited)
		}
		_, _ = io.WriteString(w, greeting)
	})
	text, err := (&agent.Server{URL: url, API: agent.OpenAI}).Complete(t.Context(), hello)
	is(t, err, nil)
	equal(t, text, "Hello")
}

func TestARateLimitThatCannotPassInTimeFailsAtOnce(t *testing.T) {
	const limited = `[{"error":{"code":429,"message":"Too fast"}}]`
	for header, body := range map[string]string{
		"120": limited, "1e300": limited, "Fri, 01 Jan 2999 00:00:00 GMT": limited,
		"0": `{"error":{"message":"Too fast","code":"insufficient_quota"}}`,
	} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", header)
			http.Error(w, body, http.StatusTooManyRequests)
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		_, err := (&agent.Server{URL: url, API: agent.OpenAI}).Complete(ctx, hello)
		check.Says(t, err, `HTTP 429 "Too fast"`, "limits and credit")
		is(t, ctx.Err(), nil)
		cancel()
	}
}

func TestABaseURLWithAVersionGetsNoSecond(t *testing.T) {
	paths := make(chan string, 1)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		paths <- r.URL.RequestURI()
		_, _ = io.WriteString(w, greeting)
	})
	for base, want := range map[string]string{
		"/v1beta/openai":                      "/v1beta/openai/chat/completions",
		"/v1beta/openai/":                     "/v1beta/openai/chat/completions",
		"/api/paas/v4":                        "/api/paas/v4/chat/completions",
		"/openai":                             "/openai/v1/chat/completions",
		"/v100-box":                           "/v100-box/v1/chat/completions",
		"/m/chat/completions?api-version=one": "/m/chat/completions?api-version=one",
	} {
		_, err := (&agent.Server{URL: url + base, API: agent.OpenAI}).Complete(t.Context(), hello)
		is(t, err, nil)
		equal(t, <-paths, want)
	}
}

func TestAModelThatRefusesMaxTokensGetsItsNewName(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if gjson.GetBytes(body, "max_tokens").Exists() {
			http.Error(w, `{"error":{"message":"No","param":"max_tokens","code":"unsupported_parameter"}}`, http.StatusBadRequest)
			return
		}
		equal(t, gjson.GetBytes(body, "max_completion_tokens").Raw, "9")
		_, _ = io.WriteString(w, greeting)
	})
	text, err := (&agent.Server{URL: url, API: agent.OpenAI}).Complete(t.Context(), hello)
	is(t, err, nil)
	equal(t, text, "Hello")
}

func TestEachShapeOfMessageIsRead(t *testing.T) {
	const draft = `{\"action\":\"fly\"}`
	for message, want := range map[string]string{
		`{"content":null,"tool_calls":[{"function":{"name":"look","arguments":"{}"}},{"function":{"name":"look","arguments":""}}]}`:      "|look{} look{}",
		`{"content":"So.","tool_calls":[{"function":{"name":"look","arguments":{}}}]}`:                                                   "So.|look{}",
		`{"tool_calls":[{"function":{"name":"look","arguments":"{}}` + draft + `"}}]}`:                                                   "|",
		`{"content":[{"type":"thinking","thinking":[{"text":"` + draft + `"}]},{"type":"text","text":"So"},{"type":"text","text":"."}]}`: "So.|",
		`{"content":"Maybe ` + draft + `\n</think>\nSo."}`:                                                                               "So.|",
	} {
		for api, body := range map[agent.API]string{
			agent.OpenAI: `{"choices":[{"message":` + message + `}]}`, agent.Ollama: `{"done":true,"message":` + message + `}`,
		} {
			w := newWorld(t, nil)
			out, err := agent.New(w.Bridge, &agent.Server{URL: answering(t, 200, body), API: api, Model: "m"}, &agent.Options{MaxSteps: 1}).Take(t.Context(), agent.Turn{Prompt: "Go"})
			is(t, err, nil)
			equal(t, out.Commentary+"|"+strings.Join(w.calls(), " "), want)
		}
	}
}
