package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/transport/link"
)

type timeout struct {
	Timeout int `json:"timeout" jsonschema:"default=30000,minimum=1,maximum=86400000" jsonschema_description:"Milliseconds to wait for the editor."`
}

type codeArgs struct {
	Code string `json:"code" jsonschema:"minLength=1" jsonschema_description:"C# statements. End with return to get a value back."`
	timeout
}

type queryArgs struct {
	Query string `json:"query" jsonschema:"minLength=1" jsonschema_description:"One C# expression, such as Application.unityVersion."`
	timeout
}

type logsArgs struct {
	Limit int `json:"limit" jsonschema:"default=10,minimum=1,maximum=1000" jsonschema_description:"The most entries to return."`
}

type logArgs struct {
	Name string `json:"log_name" jsonschema:"minLength=1,maxLength=1024" jsonschema_description:"The logName of an earlier result."`
	logsArgs
}

func addTools(b *bridge.Bridge, game *bridge.Game, j *journal) {
	addKept[codeArgs](b, game, j, "execute", bridge.Tool{
		Name: "execute_code", Description: "Run C# code in the Unity editor.",
		TimeoutUnit: time.Millisecond, TimeoutMargin: time.Second,
	})
	addKept[queryArgs](b, game, j, "query", bridge.Tool{
		Name: "query", Description: "Evaluate a C# expression in the Unity editor and return its value.",
		TimeoutUnit: time.Millisecond, TimeoutMargin: time.Second, // it can do whatever code can
	})
	addKept[struct{}](b, game, j, "state", bridge.Tool{
		Name: "get_state", ReadOnly: true, ClosedWorld: true,
		Description: "Tell whether the editor is playing, paused or compiling, " +
			"with its scene, time scale and frame count.",
	})
	addKept[struct{}](b, game, j, "start", bridge.Tool{
		Name: "start_game", Idempotent: true, ClosedWorld: true,
		Description: "Enter play mode. The editor may then reload, and the next call waits for it.",
	})
	addKept[struct{}](b, game, j, "stop", bridge.Tool{
		Name: "stop_game", Idempotent: true, ClosedWorld: true,
		Description: "Leave play mode. Unity discards what was changed in the scene while playing.",
	})
	bridge.Add(b, bridge.Tool{
		Name: "get_logs", ReadOnly: true, ClosedWorld: true,
		Description: "List the latest entry of each log, newest first.",
	}, func(ctx context.Context, in logsArgs) (object, error) { return j.read(ctx, "", in.Limit) })
	bridge.Add(b, bridge.Tool{
		Name: "get_log_by_name", ReadOnly: true, ClosedWorld: true,
		Description: "Read the entries of one log, newest first.",
	}, func(ctx context.Context, in logArgs) (object, error) { return j.read(ctx, in.Name, in.Limit) })
}

// A report is what an editor tool returns, also when the call has failed.
type report struct {
	Status  string          `json:"status"`
	LogName string          `json:"logName"`
	Warning string          `json:"warning,omitempty"`
	Result  json.RawMessage `json:"result"`
}

// addKept adds a tool that calls the editor and keeps the outcome, good or bad.
func addKept[In any](b *bridge.Bridge, game *bridge.Game, j *journal, kind string, tool bridge.Tool) {
	forward := game.Forwarder(tool) // which repeats get_state if a reload drops it
	bridge.Add(b, tool, func(ctx context.Context, in In) (*report, error) {
		began := time.Now()
		req := new(bridge.Request)
		if args := marshal(in); string(args) != "{}" {
			req.Args = args
		}
		var reply json.RawMessage
		result, err := forward(ctx, req)
		if err == nil {
			reply = json.RawMessage(result.Text)
		}
		if err != nil || kind != "state" {
			reply = outcome(ctx, reply, err, time.Since(began))
		}
		name := fmt.Sprintf("unity-%s-%d-%.12s", kind, began.UnixMilli(), rand.Text())
		r := &report{Status: "success", LogName: name, Result: reply}
		if err := j.keep(ctx, name, reply); err != nil {
			r.Warning = "This result cannot be read again by its logName: " + err.Error()
		}
		if err != nil {
			r.Status = "error"
			return nil, &bridge.ResultError{Result: bridge.Result{Text: string(marshal(r))}}
		}
		return r, nil
	})
}

// outcome gives all that the editor said, and the time of the round trip.
func outcome(ctx context.Context, reply json.RawMessage, err error, took time.Duration) json.RawMessage {
	if refusal := new(link.GameError); errors.As(err, &refusal) && gjson.ParseBytes(refusal.Data).IsObject() {
		reply = refusal.Data
		err = &link.GameError{Code: refusal.Code, Message: refusal.Message}
	}
	result := object{}
	for key, value := range gjson.ParseBytes(reply).Map() {
		result[key] = json.RawMessage(value.Raw)
	}
	result["executionTime"] = took.Milliseconds()
	if err != nil {
		result["success"] = false
		result["error"] = bridge.Explain(ctx, err)
	}
	return marshal(result)
}

type object map[string]any

// marshal leaves <, > and & readable, since C# is full of them.
func marshal(v any) json.RawMessage {
	var doc bytes.Buffer
	enc := json.NewEncoder(&doc)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic(err) // it is given only plain values and JSON that has been checked
	}
	return bytes.TrimSpace(doc.Bytes())
}
