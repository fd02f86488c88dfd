package agent_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/agent"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A script is a model that gives its replies, each a string or an error, in order.
type script struct {
	mu       sync.Mutex
	replies  []any
	requests []agent.Request
}

func saying(replies ...any) *script { return &script{replies: replies} }

func (s *script) Complete(_ context.Context, req agent.Request) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, req)
	if len(s.requests) > len(s.replies) {
		return "", errors.New("the script has ended")
	}
	reply := s.replies[len(s.requests)-1]
	if err, ok := reply.(error); ok {
		return "", err
	}
	return reply.(string), nil
}

// heard returns the last message of the nth request, counting from 0.
func (s *script) heard(n int) string {
	messages := s.requests[n].Messages
	return messages[len(messages)-1].Content
}

// A world is a bridge with three tools, and a note of the calls that reached them.
type world struct {
	*bridge.Bridge
	mu  sync.Mutex
	ran []string
}

type sayArgs struct {
	Text string `json:"text" jsonschema_description:"What to say"`
}

func newWorld(t testing.TB, opts *bridge.Options) *world {
	w := &world{Bridge: bridge.New("test", opts)}
	t.Cleanup(func() { w.Close() })
	bridge.Add(w.Bridge, bridge.Tool{Name: "look", Description: "Look about.", ReadOnly: true},
		func(context.Context, struct{}) (any, error) { return map[string]any{"id": uint64(1<<64 - 1)}, nil })
	bridge.Add(w.Bridge, bridge.Tool{Name: "say", Description: "Speak."},
		func(_ context.Context, in sayArgs) (string, error) { return in.Text, nil })
	bridge.Add(w.Bridge, bridge.Tool{Name: "fly", Description: "Take off."},
		func(context.Context, struct{}) (string, error) { return "", errors.New("you have no wings") })
	w.Use(func(next bridge.Handler) bridge.Handler {
		return func(ctx context.Context, req *bridge.Request) (*bridge.Result, error) {
			w.mu.Lock()
			w.ran = append(w.ran, req.Name+string(req.Args))
			w.mu.Unlock()
			return next(ctx, req)
		}
	})
	return w
}

func (w *world) calls() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.ran)
}

const (
	look  = `{"action":"look","parameters":{}}`
	fly   = `{"action":"fly","parameters":{}}`
	sayHi = `{"action":"say","parameters":{"text":"hi"}}`
)

func take(t testing.TB, a *agent.Agent, prompt string) agent.Outcome {
	t.Helper()
	out, err := a.Take(t.Context(), agent.Turn{Prompt: prompt})
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("the error is %v, want %v", err, want)
	}
}
