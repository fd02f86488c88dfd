package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/transport"
)

// aiLoggerWait leaves time for the store in the 2 s that a handler has after
// its call has ended.
const aiLoggerWait = time.Second

// A journal keeps results in AILogger or, failing that, in the store.
//
// AILogger is not attached as a game: a call to it would count as sent, and turn
// the editor's "not sent" into "outcome unknown".
type journal struct {
	aiLogger *transport.HTTP // nil if it is off
	store    store
	readOnly bool
	log      *slog.Logger
}

// keep saves a result, even if ctx has ended.
func (j *journal) keep(ctx context.Context, name string, result json.RawMessage) error {
	if j.readOnly {
		return errors.New("a replay keeps nothing")
	}
	now := time.Now().UTC()
	stamp := now.Format("2006-01-02T15:04:05.000Z")
	data := marshal(object{"result": result, "timestamp": stamp})
	if j.aiLogger != nil {
		_, err := j.ask(context.WithoutCancel(ctx), http.MethodPost, "/logs/"+name, data)
		if err == nil {
			j.log.Info("kept the result in AILogger", "logName", name)
			return nil
		}
		j.log.Warn("falling back on the store", "error", err)
	}
	entry := marshal(object{"id": uuid.NewString(), "name": name, "data": data, "timestamp": stamp})
	if err := j.store.put(name, now, entry); err != nil {
		j.log.Error("cannot keep the result", "logName", name, "error", err)
		return err
	}
	j.log.Info("kept the result in the store", "logName", name)
	return nil
}

// read merges both places' entries of the named log, or of all if name is empty.
func (j *journal) read(ctx context.Context, name string, limit int) (object, error) {
	page := object{"status": "success"}
	key, path := "logs", "/logs"
	if name != "" {
		page["name"] = name
		key, path = "entries", "/logs/"+url.PathEscape(name)
	}
	var entries []json.RawMessage
	var errAILogger error
	if j.aiLogger != nil && name != "." && name != ".." { // which a server would take for steps in the path
		var reply []byte
		reply, errAILogger = j.ask(ctx, http.MethodGet, fmt.Sprint(path, "?limit=", limit), nil)
		list := gjson.GetBytes(reply, key)
		if errAILogger == nil && (!list.IsArray() || json.Unmarshal([]byte(list.Raw), &entries) != nil) {
			page["aiLogger"] = string(reply) // a shape that we do not know is shown whole
		}
	}
	stored, errStore := j.store.get(name, limit)
	entries = merge(entries, stored)
	if err := errors.Join(errAILogger, errStore); errStore != nil && len(entries) == 0 && page["aiLogger"] == nil {
		return nil, err
	} else if err != nil {
		page["warning"] = "Entries may be missing: " + err.Error()
	}
	page[key] = entries[:min(limit, len(entries))]
	return page, nil
}

// merge interleaves two lists that are newest first. Each keeps its own order, even if the clock went back.
func merge(remote, stored []json.RawMessage) []json.RawMessage {
	known := map[string]bool{} // AILogger may have taken a result and answered too late
	for _, entry := range remote {
		known[gjson.GetBytes(entry, "name").Str] = true
	}
	merged := []json.RawMessage{}
	for _, entry := range stored {
		at := gjson.GetBytes(entry, "timestamp").Time()
		for len(remote) > 0 && !gjson.GetBytes(remote[0], "timestamp").Time().Before(at) {
			merged = append(merged, remote[0])
			remote = remote[1:]
		}
		if !known[gjson.GetBytes(entry, "name").Str] {
			merged = append(merged, entry)
		}
	}
	return append(merged, remote...)
}

// ask leaves the body of a refusal out of its error, which is logged: the body
// may repeat the result that was sent.
func (j *journal) ask(ctx context.Context, method, target string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, aiLoggerWait)
	defer cancel()
	status, reply, err := j.aiLogger.Exchange(ctx, method, target, body)
	switch {
	case err != nil:
		return nil, fmt.Errorf("AILogger at %s did not answer (%w); start it, or set AI_LOGGER_URL=off",
			j.aiLogger, err)
	case status/100 != 2:
		return nil, fmt.Errorf("AILogger at %s answered HTTP %d; see its log", j.aiLogger, status)
	}
	return reply, nil
}
