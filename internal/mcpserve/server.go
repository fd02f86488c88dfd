// Package mcpserve serves a bridge to MCP clients, on a stream or over HTTP. It
// adds to the SDK what a bridge needs of it: guards, limits and an orderly end.
package mcpserve

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/internal/queue"
)

// Sessionless is the first version of MCP with no initialize and no sessions.
// Versions are dates, and so compare as text.
const Sessionless = "2026-07-28"

const (
	// pageSize is large, since some clients read only the first page of a list.
	pageSize = 4096
	// shutdownGrace is how long calls may go on once serving is told to stop.
	shutdownGrace = 5 * time.Second
	// closingGrace is how long the last replies have once the bridge is closed.
	closingGrace = 2 * time.Second
)

// A Bridge is what a [Server] serves.
type Bridge interface {
	// Start begins its background work, and returns the mistakes that had been
	// made in its wiring by then.
	Start() error
	Shutdown(context.Context) error
	Close() error
}

// A Server is the side of a bridge that faces MCP clients.
type Server struct {
	// SDK is where the bridge mounts its tools.
	SDK *mcp.Server

	bridge Bridge
	queue  *queue.Queue
	log    *slog.Logger
	life   context.Context // ends when the bridge closes

	shared    atomic.Bool // the program has the SDK's server
	protect   sync.Once
	streams   sync.Map      // from a *mcp.ServerSession to its *stream
	exchanges sync.Map      // from the value of exchangeHeader to its *exchange
	replying  atomic.Int64  // HTTP requests that have yet to be answered
	replied   chan struct{} // signalled when a reply has gone
}

// New returns a server with no tools. The context ends when the bridge closes.
func New(life context.Context, name, version string, b Bridge, q *queue.Queue, log *slog.Logger) *Server {
	sdk := mcp.NewServer(&mcp.Implementation{Name: name, Version: version}, &mcp.ServerOptions{
		PageSize: pageSize,
		// There are tools even if the game has yet to announce them.
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
		// No cache may show one user's tools, or the game's words, to another.
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	return &Server{SDK: sdk, bridge: b, queue: q, log: log, life: life, replied: make(chan struct{}, 1)}
}

// Share readies the SDK's server for the program to extend, or to connect to a
// transport of its own.
func (s *Server) Share() {
	if !s.shared.Swap(true) {
		s.SDK.AddReceivingMiddleware(s.middleware)
	}
}

// Shared reports whether [Server.Share] has been called.
func (s *Server) Shared() bool { return s.shared.Load() }

// Place returns the place in the queue of a call that came through this server's
// transports, and otherwise nil.
func (s *Server) Place(call *mcp.CallToolRequest) *queue.Place {
	if st := s.streamOf(call); st != nil {
		return st.place(call.ID)
	}
	if x, _ := s.exchangeOf(call); x != nil {
		return x.reserve()
	}
	return nil
}

// begin starts the bridge, or says why it cannot be served.
func (s *Server) begin(ctx context.Context) error {
	if s.life.Err() != nil && ctx.Err() == nil {
		return errors.New("the bridge is closed; make a new one to serve again")
	}
	return s.start()
}

// start puts our middleware outside whatever the program has added.
func (s *Server) start() error {
	s.protect.Do(func() { s.SDK.AddReceivingMiddleware(s.middleware) })
	return s.bridge.Start()
}

// ServeStream serves one client, a message to a line, and closes the bridge.
func (s *Server) ServeStream(ctx context.Context, in io.Reader, out io.Writer) error {
	if err := s.begin(ctx); err != nil {
		return errors.Join(err, s.bridge.Close())
	}
	st := newStream(in, out, s.queue, s.noteReplied)
	session, err := s.SDK.Connect(context.WithoutCancel(ctx), st, nil)
	if err == nil {
		s.streams.Store(session, st)
		st.open()
		select {
		case <-st.ctx.Done():
		case <-s.life.Done():
		case <-ctx.Done():
			_ = s.shutDown() // Close gives the same error
		}
	}
	return errors.Join(err, s.bridge.Close(), st.Close(), st.err())
}

func (s *Server) shutDown() error {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	return s.bridge.Shutdown(ctx)
}

func (s *Server) noteReplied() {
	select {
	case s.replied <- struct{}{}:
	default:
	}
}

func (s *Server) owesReplies() bool {
	for _, st := range s.streams.Range {
		if st.(*stream).owesReplies() {
			return true
		}
	}
	return s.replying.Load() > 0
}

// CloseSessions first lets the last replies out, since the SDK drops those of a
// session that is closing. It does not wait long for a client that never reads.
func (s *Server) CloseSessions() {
	ctx, cancel := context.WithTimeout(context.Background(), closingGrace)
	defer cancel()
	for s.owesReplies() && ctx.Err() == nil {
		select {
		case <-s.replied:
		case <-ctx.Done():
		}
	}
	for _, st := range s.streams.Range {
		st.(*stream).Close()
	}
	for _, x := range s.exchanges.Range {
		x.(*exchange).end()
	}
	var closing sync.WaitGroup
	for session := range s.SDK.Sessions() {
		closing.Go(func() { _ = session.Close() }) // the error would be the client's
	}
	go func() {
		closing.Wait()
		cancel()
	}()
	<-ctx.Done()
}
