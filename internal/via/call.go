package via

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/clients"
	"github.com/gamebridge/gamebridge/transport/link"
)

type clientKey struct{}

// noteClient lets a call name its real client, so that the other bridge cuts the
// result to fit that one, and keeps the rest.
func noteClient(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if call, ok := req.(*mcp.CallToolRequest); ok && call.ClientInfo() != nil {
			ctx = context.WithValue(ctx, clientKey{}, call.ClientInfo())
		}
		return next(ctx, method, req)
	}
}

// call passes a call on, once.
func (r *Remote) call(ctx context.Context, req *bridge.Request) (*bridge.Result, error) {
	session := r.session.Load()
	for began := time.Now(); session == nil; session = r.session.Load() {
		if ctx.Err() != nil || time.Since(began) > connectWait {
			return nil, &link.Failure{
				Kind: link.ErrNotSent, Cause: r.explain(errors.New("there is no connection; see that it is running")),
				Temporary: true,
			}
		}
		time.Sleep(20 * time.Millisecond)
	}
	params := &mcp.CallToolParams{Name: req.Name, Arguments: req.Args, Meta: mcp.Meta{}}
	if client := ctx.Value(clientKey{}); client != nil {
		params.Meta[mcp.MetaKeyClientInfo] = client
	}
	if req.Progress != nil {
		token := rand.Text()
		params.SetProgressToken(token)
		r.calls.Store(token, ctx)
		defer r.calls.Delete(token)
	}
	a := new(attempt)
	reply, err := session.CallTool(context.WithValue(ctx, attemptKey{}, a), params)
	if err == nil {
		return resultOf(reply)
	}
	kind := link.ErrOutcomeUnknown
	if invalid := new(jsonrpc.Error); !a.reached.Load() ||
		errors.As(err, &invalid) && invalid.Code == jsonrpc.CodeInvalidParams {
		kind = link.ErrNotSent
	}
	return nil, &link.Failure{Kind: kind, Cause: r.explain(err), Temporary: true}
}

func (r *Remote) progress(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
	token, _ := req.Params.ProgressToken.(string)
	if ctx, ok := r.calls.Load(token); ok {
		bridge.Report(ctx.(context.Context), link.Progress{
			Done: req.Params.Progress, Total: req.Params.Total, Message: req.Params.Message,
		})
	}
}

func resultOf(reply *mcp.CallToolResult) (*bridge.Result, error) {
	var result bridge.Result
	var texts []string
	for _, content := range reply.Content {
		if image, ok := content.(*mcp.ImageContent); ok {
			result.Images = append(result.Images, bridge.Image{Data: image.Data, MIMEType: image.MIMEType})
		} else if text, ok := content.(*mcp.TextContent); !ok {
			result.Notices = append(result.Notices,
				"A part of the result was left out, as it is neither text nor an image.")
		} else if text.Meta[clients.NoticeKey] != nil {
			result.Notices = append(result.Notices, text.Text)
		} else {
			texts = append(texts, text.Text)
		}
	}
	result.Text = strings.Join(texts, "\n\n")
	if reply.IsError {
		return nil, &bridge.ResultError{Result: result}
	}
	return &result, nil
}

// explain leaves out the SDK's layers, where there is a plainer cause beneath.
func (r *Remote) explain(err error) error {
	refused, network := new(refusal), new(net.OpError)
	if errors.As(err, &refused) {
		err = refused
	} else if errors.As(err, &network) {
		err = fmt.Errorf("%w; see that it is running with --transport http", network)
	}
	return fmt.Errorf("the bridge at %s: %w", r.URL, err)
}

// A refusal is a response with a status that is no success.
type refusal struct {
	status int
	reason string
}

func (e *refusal) Error() string {
	if e.status == http.StatusUnauthorized {
		return "it wants its token; set GAMEBRIDGE_TOKEN to that"
	}
	return fmt.Sprintf("it answered %d: %s", e.status, cmp.Or(e.reason, http.StatusText(e.status)))
}

// An attempt is what became of the first HTTP request made with a context. Any
// later one is the SDK's notice of a cancellation.
type attempt struct {
	begun, reached atomic.Bool
	keep           bool
	body           []byte
}

type attemptKey struct{}

// RoundTrip adds the token, and notes whether a call may have run. It makes an
// error of every refusal, so that none is redirected or ends the session.
func (r *Remote) RoundTrip(req *http.Request) (*http.Response, error) {
	a, _ := req.Context().Value(attemptKey{}).(*attempt)
	if a == nil || a.begun.Swap(true) {
		a = new(attempt)
	}
	req = req.Clone(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { a.reached.Store(true) },
	}))
	if r.Token != "" {
		req.Header.Set("Authorization", "Bearer "+r.Token)
	}
	resp, err := r.web.RoundTrip(req)
	if err != nil || resp.StatusCode < 300 && !a.keep {
		return resp, err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= 300 {
		// A bridge refuses before it acts. The other statuses may be a proxy's.
		a.reached.Store(resp.StatusCode >= 500 && resp.StatusCode != http.StatusServiceUnavailable)
		reason, _ := io.ReadAll(io.LimitReader(resp.Body, 500)) // the status is enough
		return nil, &refusal{resp.StatusCode, string(bytes.TrimSpace(reason))}
	}
	a.body, err = io.ReadAll(io.LimitReader(resp.Body, 128<<20))
	if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(a.body))
	return resp, nil
}
