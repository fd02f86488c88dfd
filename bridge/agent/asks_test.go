package agent_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/agent"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

// An asker is a game whose asks an agent serves.
type asker struct {
	*bridgetest.Game
	told chan string // the method and params of each $/serve_asks and $/answer
	stop func()      // returns when ServeAsks has
}

func newAsker(t *testing.T, model agent.Model, opts *agent.Options, prepare ...func(*asker)) *asker {
	g := &asker{Game: bridgetest.NewGame(t, framing.LittleEndian32, link.JSONRPC()), told: make(chan string, 64)}
	g.Reply("$/actions", `[{"name":"look"},{"name":"fly"}]`)
	g.Reply("look", `"a cave"`)
	g.Refuse("fly", "", "no wings")
	for _, method := range []string{"$/serve_asks", "$/answer"} {
		g.Handle(method, func(r *bridgetest.Request) (any, error) {
			g.told <- r.Method + " " + r.Params
			return struct{}{}, nil
		})
	}
	for _, f := range prepare {
		f(g)
	}
	b := bridge.New("test", nil)
	game := b.Attach("game", g.Link(nil))
	bridge.Announce(b, game, bridge.Catalog{Method: "$/actions"})
	opts.Tools = func(tool bridge.Tool) bool { return tool.Method != "" }

	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		agent.New(b, model, opts).ServeAsks(ctx, game)
	}()
	g.stop = func() { cancel(); <-stopped }
	t.Cleanup(func() { g.stop(); b.Close() })
	equal(t, <-g.told, "$/serve_asks {}")
	return g
}

func (g *asker) ask(id any, prompt string) {
	g.Emit("$/ask", fmt.Sprintf(`{"ask_id":"%v","prompt":%q,"surroundings":"dark"}`, id, prompt))
}

// pondering returns a model that never replies to the prompt "wait", and tells when it has one.
func pondering() (agent.Model, <-chan struct{}) {
	begun := make(chan struct{}, 64)
	return agent.ModelFunc(func(ctx context.Context, req agent.Request) (string, error) {
		if !strings.Contains(req.Messages[len(req.Messages)-1].Content, "wait") {
			return "Hello.", nil
		}
		begun <- struct{}{}
		<-ctx.Done()
		return "", ctx.Err()
	}), begun
}

func TestAnAskIsTakenAndAnsweredWithItsCommentary(t *testing.T) {
	model := saying(look, "A cave.")
	g := newAsker(t, model, &agent.Options{})
	g.Emit("door_opened", `{}`)
	g.ask(1, "Where am I?")
	equal(t, <-g.told, `$/answer {"ask_id":"1","text":"A cave."}`)
	g.stop()
	equal(t, g.Runs("look"), 1)
	equal(t, model.heard(0), `{"surroundings":"dark","prompt":"Where am I?"}`)
}

func TestAnAskThatFailsIsAnsweredWithTheError(t *testing.T) {
	g := newAsker(t, saying(agent.ErrCutOff, look, agent.ErrCutOff, fly, fly), &agent.Options{MaxSteps: 2})
	for id, words := range []string{"cut off", "earlier commands may have taken effect", "no wings"} {
		g.ask(id, "Go")
		check.Says(t, <-g.told, fmt.Sprintf(`{"ask_id":"%d","error":`, id), words)
	}
	g.Emit("$/ask", `{"ask_id":"9","prompt":7}`)
	check.Says(t, <-g.told, `{"ask_id":"9","error":`, "strings")
}

func TestAnAnswerFitsAKitsFrame(t *testing.T) {
	g := newAsker(t, saying(strings.Repeat("\x01", 256<<10)), &agent.Options{})
	g.ask(1, "Go")
	if answer := <-g.told; len(answer) > 1<<20-100 || !strings.Contains(answer, "bytes were cut") {
		t.Errorf("the answer has %d bytes", len(answer))
	}
}

func TestAsksPastTheQueueAreRefusedAndTheRestAnsweredOnStopping(t *testing.T) {
	model, begun := pondering()
	g := newAsker(t, model, &agent.Options{})
	g.ask(0, "wait")
	<-begun
	for id := range 17 {
		g.ask(id+1, "wait")
	}
	check.Says(t, <-g.told, `"ask_id":"17"`, "16 asks are already waiting")
	g.stop()
	equal(t, len(g.told), 17)
	for id := range len(g.told) {
		check.Says(t, <-g.told, fmt.Sprintf(`{"ask_id":"%d","error":"the bridge was stopped`, id))
	}
}

func TestAGameThatRestartsGetsNoOldAnswerToANewAsk(t *testing.T) {
	model, begun := pondering()
	g := newAsker(t, model, &agent.Options{})
	g.ask(1, "wait")
	<-begun
	g.Drop()
	check.Says(t, <-g.told, `"ask_id":"1"`, "connection to the game was lost")
	equal(t, <-g.told, "$/serve_asks {}")
	g.ask(1, "Hi")
	equal(t, <-g.told, `$/answer {"ask_id":"1","text":"Hello."}`)
}

func TestAnAskThatComesBeforeTheActionsWaitsForThem(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	g := newAsker(t, saying("Hello."), &agent.Options{}, func(g *asker) { g.Inject("$/actions", bridgetest.Late) })
	g.ask(1, "Hi")
	g.Emit("$/ask", `{"ask_id":"2","prompt":7}`)
	check.Says(t, <-g.told, `"ask_id":"2"`) // so the first has been read
	g.Release()
	equal(t, <-g.told, `$/answer {"ask_id":"1","text":"Hello."}`)
}

type lines chan string

func (l lines) Write(p []byte) (int, error) {
	l <- string(p)
	return len(p), nil
}

func TestWhatCannotBeToldToTheGameIsLogged(t *testing.T) {
	log := make(lines, 64)
	logger := slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	g := newAsker(t, saying("Hello."), &agent.Options{Logger: logger}, func(g *asker) {
		g.Inject("$/serve_asks", bridgetest.DropBefore) // newAsker waits for the second try
		g.Refuse("$/answer", "", "no")
	})
	g.Emit("$/ask", `{"prompt":"Hi"}`)
	check.Says(t, <-log, "must have an ask_id")
	g.ask(1, "Hi")
	check.Says(t, <-log, "did not acknowledge an answer")
}

func TestAPanicInTheModelFailsOneAsk(t *testing.T) {
	first := true
	g := newAsker(t, agent.ModelFunc(func(context.Context, agent.Request) (string, error) {
		if first {
			first = false
			panic("oops")
		}
		return "Hello.", nil
	}), &agent.Options{})
	g.ask(1, "Hi")
	equal(t, <-g.told, `$/answer {"ask_id":"1","error":"the turn crashed, which is a bug in the bridge: oops"}`)
	g.ask(2, "Hi")
	equal(t, <-g.told, `$/answer {"ask_id":"2","text":"Hello."}`)
}

func TestAnAskThatIsTooLargeIsRefusedWithoutWaiting(t *testing.T) {
	model, begun := pondering()
	g := newAsker(t, model, &agent.Options{})
	g.ask(1, "wait")
	<-begun
	g.ask(2, strings.Repeat("x", 256<<10))
	equal(t, <-g.told, `$/answer {"ask_id":"2","error":"the prompt and surroundings are 262148 bytes; keep them to 262144"}`)
}

func TestASecretInACommandStaysOutOfTheLog(t *testing.T) {
	var log strings.Builder
	model := saying(`I'll say "open". {"action":"look","parameters":{"password":"s3cret"}}`, "Done.")
	g := newAsker(t, model, &agent.Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	g.ask(1, "Hi")
	<-g.told
	g.stop()
	if text := log.String(); !strings.Contains(text, "password") || strings.Contains(text, "s3cret") {
		t.Errorf("the log is: %s", text)
	}
}
