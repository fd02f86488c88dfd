package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

// An editor is a link to Unity that sees through the editor extension's
// misleading replies. Those of the ASP.NET service pass as they are.
type editor struct{ *link.Link }

func newEditor(addr string, log *slog.Logger) editor {
	return editor{link.Routes(
		&transport.HTTP{URL: "http://" + addr + "/api/CodeExecution"},
		map[string]string{
			"execute_code": "POST /execute",
			"query":        "POST /query",
			"get_state":    "GET /game-state",
			"start_game":   "POST /start-game",
			"stop_game":    "POST /stop-game",
		},
		link.Format{Failure: []link.Match{{Path: "success", Value: false}}},
		&link.Options{Logger: log, Hint: "Open the project in Unity with the Unity-MCP extension. " +
			"Newer extensions listen on port 8082: set UNITY_PORT=8082 or --game-port 8082."},
	)}
}

// The extension waits 100 ms for Unity's main thread, and has the two outcomes
// the wrong way round.
const (
	ranAfterAll = "this editor extension reports a failure when the action finishes promptly, so it has most likely " +
		"run. Look at the editor; starting while playing, or stopping while stopped, does nothing. It said: "
	onlyQueued = "This editor extension reports success when the action is only queued. " +
		"It runs once the editor is free, which may need its window to have the focus."
	stateWithheld = "this editor extension reports a failure when it reads the state promptly, and withholds " +
		"the state. The editor is running; asking again will not help. It said: "
	stateMadeUp = "the reply is a placeholder and not the editor's state. The editor extension sends it while " +
		"the editor is busy, and Unity-MCP's mock service always does"
)

// Call implements [bridge.Caller]. None of its own failures is temporary: the
// same request would get the same reply.
func (e editor) Call(ctx context.Context, req link.Request) (json.RawMessage, error) {
	reply, err := e.Link.Call(ctx, req)
	if refusal := new(link.GameError); errors.As(err, &refusal) && refusal.Code == "" {
		switch what, _, _ := strings.Cut(refusal.Message, ":"); what {
		case "Error starting game", "Error stopping game":
			return nil, &link.Failure{Kind: link.ErrOutcomeUnknown, Cause: errors.New(ranAfterAll + refusal.Message)}
		case "Error getting game state":
			return nil, &link.GameError{Message: stateWithheld + refusal.Message}
		}
	}
	if err != nil {
		return nil, err
	}
	body := gjson.ParseBytes(reply)
	switch message := body.Get("message").Str; {
	case !body.IsObject():
		cause := fmt.Errorf("the reply is not a JSON object, so this may not be Unity's port: %.200s", reply)
		return nil, &link.Failure{Kind: link.ErrOutcomeUnknown, Cause: cause}
	case message == "Hello from Unity MCP!":
		return nil, &link.GameError{Message: "this editor has no such route, so " + req.Method +
			" did not run. Its extension only sent a greeting"}
	case message == "Game started" || message == "Game stopped":
		return marshal(object{"success": true, "message": message, "note": onlyQueued}), nil
	case body.Get("currentScene").Str == "SampleScene" &&
		isZero(body.Get("frameCount")) && isZero(body.Get("realtimeSinceStartup")):
		return nil, &link.GameError{Message: stateMadeUp}
	}
	return reply, nil
}

func isZero(v gjson.Result) bool { return v.Type == gjson.Number && v.Num == 0 }
