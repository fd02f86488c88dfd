package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
)

const maxDocsBytes = 8 << 20

type docsQuery struct {
	Topic  string `json:"topic" jsonschema:"minLength=1,maxLength=1000" jsonschema_description:"What to look up, such as custom NPC schedules."`
	Tokens int    `json:"tokens" jsonschema:"minimum=1,default=5000" jsonschema_description:"About how many tokens of text to return."`
}

func addDocsTool(b *bridge.Bridge, address string, replay bool) {
	bridge.Add(b, bridge.Tool{
		Name: "s1_search_s1api_docs", ReadOnly: true, Timeout: 30 * time.Second,
		Description: "Search the documentation of S1API, the modding library for Schedule I. " +
			"The topic is sent to a web service. No game is needed.",
	}, func(ctx context.Context, in docsQuery) (string, error) {
		if replay {
			return "", errors.New("a recording holds no documentation; run the bridge without --replay to search it")
		}
		return searchDocs(ctx, address, in)
	})
}

// searchDocs uses net/http, since transport.HTTP is made for a game and passes over the user's proxy.
func searchDocs(ctx context.Context, address string, in docsQuery) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	query := req.URL.Query()
	query.Set("topic", in.Topic)
	query.Set("tokens", strconv.Itoa(in.Tokens))
	req.URL.RawQuery = query.Encode()
	resp, err := http.DefaultClient.Do(req)
	if err != nil { // unwrapped, because the URL may hold a key
		return "", fmt.Errorf("asking %s: %w; check the network and --docs-url", req.Host, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxDocsBytes+1))
	switch {
	case resp.StatusCode/100 != 2:
		return "", fmt.Errorf("%s answered %s, %.200q; try later, or check --docs-url", req.Host, resp.Status, body)
	case err != nil:
		return "", fmt.Errorf("reading the answer of %s: %w", req.Host, err)
	case len(body) > maxDocsBytes:
		return "", fmt.Errorf("the answer is over %d MiB; ask for fewer tokens", maxDocsBytes>>20)
	case len(bytes.TrimSpace(body)) == 0:
		return fmt.Sprintf("Nothing was found for %q. Try a broader topic.", in.Topic), nil
	}
	return string(body), nil
}
