package agent_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gamebridge/gamebridge/bridge/agent"
	"github.com/gamebridge/gamebridge/internal/check"
)

var hello = agent.Request{Messages: []agent.Message{{Role: "user", Content: "Hi"}}, Schema: json.RawMessage(`{"z":1,"a":2}`), MaxTokens: 9}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// answering returns the URL of a server that gives one answer to all but /apply-template.
func answering(t *testing.T, status int, body string) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/apply-template" {
			_, _ = io.WriteString(w, `{"prompt":"P"}`)
			return
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

func TestEachAPIGetsItsOwnRequest(t *testing.T) {
	const chat = `{"model":"m","messages":[{"role":"user","content":"Hi"}]`
	answers := map[string]string{
		"/apply-template":      `{"prompt":"P"}`,
		"/completion":          `{"content":"Hello","stop_type":"eos","truncated":false}`,
		"/api/chat":            `{"message":{"content":"Hello","thinking":"Hm"},"done":true,"done_reason":"stop"}`,
		"/v1/chat/completions": `{"choices":[{"message":{"content":"Hello","refusal":null},"finish_reason":"stop"}]}`,
	}
	for api, want := range map[agent.API][]string{
		"": {"/apply-template " + chat + "}", `/completion {"model":"m","prompt":"P","n_predict":9,"json_schema":{"z":1,"a":2}}`},
		agent.Ollama: {"/api/chat " + chat +
			`,"format":{"z":1,"a":2},"options":{"num_predict":9},"stream":false,"truncate":false,"shift":false,"think":false}`},
		"OpenAI": {"/v1/chat/completions " + chat +
			`,"max_tokens":9,"response_format":{"json_schema":{"name":"reply","schema":{"z":1,"a":2}},"type":"json_schema"}}`},
	} {
		requests := make(chan string, len(want))
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			path := strings.TrimPrefix(r.URL.Path, "/base")
			requests <- path + " " + string(body)
			equal(t, r.Header.Get("Authorization"), "Bearer k")
			_, _ = io.WriteString(w, answers[path])
		})
		for _, ending := range []string{"", "/", "/v1", "/v1/", "/completion", "/api/chat", "/v1/chat/completions", "/base/v1"} {
			text, err := (&agent.Server{URL: url + ending, API: api, Model: "m", Key: "k"}).Complete(t.Context(), hello)
			if text != "Hello" || err != nil {
				t.Fatalf("%q at %q: %q, %v", api, ending, text, err)
			}
			for _, request := range want {
				equal(t, <-requests, request)
			}
		}
	}
}

func TestEachShapeOfFailureBecomesAClearError(t *testing.T) {
	for _, c := range []struct {
		api         agent.API
		status      int
		body, words string
		kind        error
	}{
		{agent.Llama, 200, `{"content":"{\"act","stop_type":"limit","truncated":false}`, "limit of tokens", agent.ErrCutOff},
		{agent.Ollama, 200, `{"message":{"content":"a"},"done":true,"done_reason":"length"}`, "limit of tokens", agent.ErrCutOff},
		{agent.Ollama, 200, `{"message":{"content":"a"},"done":false}`, "stopped the model", agent.ErrCutOff},
		{agent.OpenAI, 200, `{"choices":[{"message":{"content":"a"},"finish_reason":"length"}]}`, "limit of tokens", agent.ErrCutOff},
		{agent.OpenAI, 200, `{"choices":[{"message":{"content":"a"},"finish_reason":"content_filter"}]}`, "filter", agent.ErrCutOff},
		{agent.Llama, 200, `{"content":"a","stop_type":"limit","truncated":true}`, "larger", agent.ErrContextFull},
		{agent.Llama, 400, `{"error":{"code":400,"message":"too long","type":"exceed_context_size_error"}}`, "too long", agent.ErrContextFull},
		{agent.Ollama, 400, `{"error":"the input length exceeds the context length"}`, "larger", agent.ErrContextFull},
		{agent.OpenAI, 400, `{"error":{"message":"too long","code":"context_length_exceeded"}}`, "too long", agent.ErrContextFull},
		{agent.Llama, 500, `{"error":{"code":500,"message":"Failed to parse input","type":"server_error"}}`, `HTTP 500 "Failed to parse input"`, nil},
		{agent.Llama, 404, "404 page not found", `"404 page not found"; check the URL, the choice of API`, nil},
		{agent.Ollama, 404, `{"error":"model 'm' not found"}`, `"model 'm' not found"`, nil},
		{agent.Ollama, 200, `{"error":"runner died"}`, "runner died", nil},
		{agent.OpenAI, 401, `{"error":{"message":"bad key s3cret"}}`, `"bad key ***"; check the key`, nil},
		{agent.OpenAI, 400, `{"object":"error","message":"no\u001b"}`, `"no\x1b"`, nil},
		{agent.OpenAI, 200, `{"choices":[{"message":{"content":null,"refusal":"No."}}]}`, `refused: "No."`, nil},
		{agent.OpenAI, 200, `{"choices":[]}`, "check the choice of API", nil},
		{agent.Llama, 200, `<html>`, "check the choice of API", nil},
		{agent.Llama, 200, `{"content":"half`, "check the choice of API", nil},
		{agent.Llama, 200, strings.Repeat(" ", 16<<20+1), "over 16 MiB", nil},
	} {
		text, err := (&agent.Server{URL: answering(t, c.status, c.body), API: c.api, Model: "m", Key: "s3cret"}).Complete(t.Context(), hello)
		equal(t, text, "")
		if check.Says(t, err, c.words); c.kind != nil {
			is(t, err, c.kind)
		}
	}
}

func TestAServerThatIsWronglyDescribedSaysWhatToFix(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	for words, server := range map[string]agent.Server{
		"want a URL like":        {},
		`got "localhost"`:        {URL: "localhost"},
		"start it":               {URL: gone.URL},
		"which Ollama needs":     {URL: gone.URL, API: agent.Ollama},
		"llama, ollama or opena": {URL: gone.URL, API: "kobold"},
	} {
		_, err := server.Complete(t.Context(), hello)
		check.Says(t, err, words)
	}
}

// loading returns a server that is unavailable until ready says otherwise.
func loading(t *testing.T, ready func(tries int32) bool) *agent.Server {
	var tries atomic.Int32
	return &agent.Server{URL: serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if ready(tries.Add(1)) {
			_, _ = io.WriteString(w, `{"prompt":"P","content":"Hello"}`)
		} else {
			http.Error(w, `{"error":{"code":503,"message":"Loading model","type":"unavailable_error"}}`, http.StatusServiceUnavailable)
		}
	})}
}

func TestALoadingServerIsWaitedForUntilTheContextEnds(t *testing.T) {
	text, err := loading(t, func(tries int32) bool { return tries > 2 }).Complete(t.Context(), hello)
	is(t, err, nil)
	equal(t, text, "Hello")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = loading(t, func(tries int32) bool {
		if tries == 2 {
			cancel()
		}
		return false
	}).Complete(ctx, hello)
	check.Says(t, err, "Loading model", "still loading or busy")
	is(t, err, context.Canceled)
}

func TestThoughtsThatTheTemplateOpenedAreNotRun(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]string{"prompt": "assistant\n<think>\n", "content": fly + "? No.</think>" + look})
	})
	w := newWorld(t, nil)
	take(t, agent.New(w.Bridge, &agent.Server{URL: url}, &agent.Options{MaxSteps: 1}), "Go")
	equal(t, w.calls(), []string{"look{}"})
}
