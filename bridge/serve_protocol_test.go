package bridge_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

const (
	discover  = `{"jsonrpc":"2.0","id":"d","method":"server/discover","params":{` + sessionlessMeta + `}}` + "\n"
	subscribe = `{"jsonrpc":"2.0","id":"s","method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},` + sessionlessMeta + `}}` + "\n"
	cancelOne = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}` + "\n"
	pingLine  = `{"jsonrpc":"2.0","id":9,"method":"ping"}`
)

func initializeAs(version string) string {
	return strings.Replace(initialize, "2025-11-25", version, 1) + "\n"
}

func batchLine(messages ...string) string {
	return "[" + strings.ReplaceAll(strings.Join(messages, ","), "\n", "") + "]\n"
}

// do returns the response to a POST, once its headers have come.
func (s *server) do(body string, headers ...string) *http.Response {
	resp, err := oneShot.Do(s.request(body, headers...))
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { resp.Body.Close() })
	return resp
}

func bodyOf(resp *http.Response) string {
	body, _ := io.ReadAll(resp.Body)
	return string(body)
}

var listenHeaders = []string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "subscriptions/listen"}

func TestAClientMayProbeAndThenTakeEitherEra(t *testing.T) {
	for _, rest := range []string{initializeAs("2025-11-25") + callLine(1, "hi", ""), callLine(1, "hi", ""), callLine(1, "hi", ","+sessionlessMeta)} {
		synctest.Test(t, func(t *testing.T) {
			b := newBridge(t, nil)
			addText(b, bridge.Tool{Name: "hi"}, "hello")
			in, requests := io.Pipe()
			go func() {
				defer requests.Close()
				_, _ = io.WriteString(requests, discover)
				time.Sleep(time.Second)
				addText(b, bridge.Tool{Name: "new"}, "")
				time.Sleep(time.Second)
				_, _ = io.WriteString(requests, rest)
			}()
			var out bytes.Buffer
			check.Equal(t, b.ServeStream(t.Context(), in, &out), nil)
			check.Says(t, out.String(), "supportedVersions", "hello")
			check.Equal(t, strings.Contains(out.String(), `"error"`) || strings.Contains(out.String(), "list_changed"), false)
		})
	}
}

func TestABatchIsAnsweredAsOneInTheVersionsThatHaveThem(t *testing.T) {
	batch := batchLine(callLine(1, "slow", ""), callLine(2, "hi", ""), callLine(3, "slow", ""), `7`, cancelOne)
	lines := strings.Split(strings.TrimSpace(piped(t, initializeAs("2025-03-26")+batch+batchLine(cancelOne))), "\n")
	check.Equal(t, len(lines), 2)
	check.Equal(t, gjson.Get(lines[1], "#.id").Raw, "[null,2,3]")
	check.Says(t, lines[1], "-32600", "hello", "done")

	check.Says(t, piped(t, initializeAs("2025-03-26")+"[]"), "-32600", "from 1 to 1024")
	check.Says(t, piped(t, initializeAs("2025-03-26")+"["+strings.Repeat("1,", 1024)+"1]"), "from 1 to 1024")
	check.Says(t, piped(t, initializeAs("2025-06-18")+batch), "-32600", "one object to a line")
}

func TestAnErrorWithNoIDHasANullOneOnlyBefore20251125(t *testing.T) {
	for greeting, null := range map[string]bool{initializeAs("2025-06-18"): true, initializeAs("2025-11-25"): false, discover: false} {
		out := piped(t, greeting+"{\n")
		check.Says(t, out, "-32700")
		check.Equal(t, strings.Contains(out, `"id":null`), null)
	}
}

// addStubborn adds a tool that reports progress, and does so again once cancelled.
func addStubborn(b *bridge.Bridge) (ended <-chan none) {
	done := make(chan none)
	bridge.Add(b, bridge.Tool{Name: "dig"}, func(ctx context.Context, _ none) (string, error) {
		defer close(done)
		bridge.Report(ctx, link.Progress{Done: 1})
		<-ctx.Done()
		bridge.Report(ctx, link.Progress{Done: 2})
		return "dug", nil
	})
	return done
}

func TestNothingFollowsACancellation(t *testing.T) {
	dig := callLine(1, "dig", `,"_meta":{"progressToken":"p"}`)
	t.Run("on a stream", func(t *testing.T) {
		b := newBridge(t, nil)
		addStubborn(b)
		in, requests := io.Pipe()
		replies, out := io.Pipe()
		go func() { out.CloseWithError(b.ServeStream(t.Context(), in, out)) }()
		_, _ = io.WriteString(requests, dig)
		lines := bufio.NewReader(replies)
		first, _ := lines.ReadString('\n')
		check.Says(t, first, `"progress":1`)
		_, _ = io.WriteString(requests, cancelOne)
		requests.Close()
		rest, _ := io.ReadAll(lines)
		check.Equal(t, string(rest), "")
	})
	t.Run("over HTTP", func(t *testing.T) {
		b := newBridge(t, nil)
		ended := addStubborn(b)
		s := serve(t, b, nil)
		_, id := s.post(initialize)
		resp := s.do(dig, "Mcp-Session-Id", id)
		s.post(cancelOne, "Mcp-Session-Id", id)
		<-ended
		check.Equal(t, strings.Count(bodyOf(resp), "data:"), 1)
	})
}

func TestASubscriptionIsToldThatItEnds(t *testing.T) {
	const result, cancelled = `"id":"s","result"`, `"notifications/cancelled","params":{"requestId":"s"}`
	check.Says(t, piped(t, subscribe), result, cancelled)

	synctest.Test(t, func(t *testing.T) {
		in, open := io.Pipe()
		defer open.Close()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var out bytes.Buffer
		check.Equal(t, newBridge(t, nil).ServeStream(ctx, io.MultiReader(strings.NewReader(subscribe), in), &out), nil)
		check.Says(t, out.String(), result, cancelled)
	})

	s := serve(t, newBridge(t, nil), nil)
	resp := s.do(subscribe, listenHeaders...)
	check.Equal(t, s.stop(), nil)
	check.Says(t, bodyOf(resp), result)
}

func TestAVersionHeaderThatDisagreesWithTheBodyIsAMismatch(t *testing.T) {
	s := serve(t, newBridge(t, nil), nil)
	for _, header := range []string{"", "2025-11-25", "1999-01-01", "2099-01-01"} {
		resp := s.do(callLine(1, "hi", ","+sessionlessMeta), "Mcp-Protocol-Version", header)
		check.Equal(t, resp.StatusCode, http.StatusBadRequest)
		check.Equal(t, gjson.Get(bodyOf(resp), "[id,error.code]").Raw, "[1,-32020]")
	}
}

func TestHarmlessSloppinessOverHTTPIsForgiven(t *testing.T) {
	b := newBridge(t, nil)
	bridge.Add(b, bridge.Tool{Name: "hi"}, func(ctx context.Context, _ none) (string, error) {
		bridge.Report(ctx, link.Progress{Done: 1})
		return "hello", nil
	})
	s := serve(t, b, nil)
	slashed := &mcp.StreamableClientTransport{Endpoint: "http://" + s.addr + "/mcp/", HTTPClient: oneShot}
	check.Equal(t, bridgetest.Dial(t, slashed).Call("hi", ""), "hello")

	for _, accept := range []string{"application/json", "Application/JSON; charset=utf-8", ""} {
		resp := s.do(initializeAs("2025-03-26"), "Accept", accept)
		check.Equal(t, resp.Header.Get("Content-Type"), "application/json")
		session := []string{"Accept", accept, "Mcp-Session-Id", resp.Header.Get("Mcp-Session-Id")}
		text := func(body, path string, headers ...string) string {
			reply := bodyOf(s.do(body, headers...))
			check.Equal(t, gjson.Valid(reply), true)
			return gjson.Get(reply, path).Raw
		}
		check.Equal(t, text(callLine(1, "hi", `,"_meta":{"progressToken":1}`), "result.content.0.text", session...), `"hello"`)
		check.Equal(t, text(batchLine(callLine(2, "hi", ""), pingLine), "#", session...), "2")
		check.Equal(t, text(callLine(1, "hi", ","+sessionlessMeta), "result.content.0.text",
			"Accept", accept, "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "hi"), `"hello"`)
	}
	check.Says(t, bodyOf(s.do(initialize, "Accept", "text/event-stream")), "data: ")
}

func TestAHostIsLetInOnlyIfListed(t *testing.T) {
	s := serve(t, newBridge(t, nil), &bridge.HTTPOptions{Token: "sesame", Hosts: []string{"host.docker.internal", "box.example:81"}})
	for host, want := range map[string]int{
		"Host.Docker.Internal:8080": 200, "box.example:81": 200, "localhost": 200,
		"box.example:82": 403, "host.docker.internal.example": 403,
	} {
		if got, _ := s.post(initialize, "Authorization", "Bearer sesame", "Host", host); got != want {
			t.Errorf("%s: got %d, want %d", host, got, want)
		}
	}
	noToken, _ := s.post(initialize, "Host", "host.docker.internal")
	itsPage, _ := s.post(initialize, "Authorization", "Bearer sesame", "Host", "host.docker.internal", "Origin", "http://host.docker.internal")
	check.Equal(t, [2]int{noToken, itsPage}, [2]int{401, 403})
}
