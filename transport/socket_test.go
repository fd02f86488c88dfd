package transport_test

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

func onLocalhost(addr string) string { return "localhost" + addr[strings.LastIndex(addr, ":"):] }

func TestLocalhostReachesEitherFamily(t *testing.T) {
	t.Run("IPv4", func(t *testing.T) {
		wantEcho(t, dial(t, transport.TCP(onLocalhost(serve(t, listen(t), echo)), framing.Lines)), "hi")
	})
	t.Run("IPv6", func(t *testing.T) {
		addr := refusingAddr(t)
		port, err := net.Listen("tcp6", strings.Replace(addr, "127.0.0.1", "[::1]", 1))
		if err != nil {
			t.Skipf("no IPv6 loopback: %v", err)
		}
		serve(t, port, echo)
		wantEcho(t, dial(t, transport.TCP(onLocalhost(addr), framing.Lines)), "hi")
	})
	t.Run("neither, and the error lists both", func(t *testing.T) {
		addr := refusingAddr(t)
		port, err := net.Listen("tcp6", "[::1]:0")
		if err != nil {
			t.Skipf("no IPv6 loopback: %v", err)
		}
		addr6 := strings.Replace(addr, "127.0.0.1", "[::1]", 1)
		holder := net.Dialer{LocalAddr: must(net.ResolveTCPAddr("tcp6", addr6))} // as in refusingAddr
		defer must(holder.Dial("tcp6", serve(t, port, drain))).Close()
		wantError(t, dialError(t, transport.TCP(onLocalhost(addr), framing.Lines)), nil, addr, addr6)
	})
}

func TestAMissingFramingIsNamed(t *testing.T) {
	ours, _ := net.Pipe()
	for _, tr := range []transport.Transport{
		&transport.Socket{Addr: refusingAddr(t)},
		&transport.Process{Command: child(echoes).Command, Env: child(echoes).Env},
		transport.Pipe(ours, ours, nil),
	} {
		wantError(t, dialError(t, tr), nil, "no Framing")
	}
}

func greeter(t *testing.T, says string) *transport.Socket {
	addr := serve(t, listen(t), func(conn net.Conn) { _, _ = io.WriteString(conn, says) })
	return &transport.Socket{Addr: addr, Framing: framing.BigEndian32, Prepare: transport.Greeting("V=2")}
}

func TestAGreetingLeavesTheFirstFrame(t *testing.T) {
	wantMessage(t, dial(t, greeter(t, "HELLO V=2\r\n\x00\x00\x00\x02hi")), "hi")
}

func TestAWrongGreetingNamesBothVersions(t *testing.T) {
	wantError(t, dialError(t, greeter(t, "HELLO V=1\n")), transport.ErrRejected, "V=1", "V=2")
}

func TestAHangUpBeforeTheGreetingIsNoRejection(t *testing.T) {
	err := dialError(t, greeter(t, "HEL"))
	if wantError(t, err, io.EOF, "greeting"); errors.Is(err, transport.ErrRejected) {
		t.Errorf("a game that is reloading counts as rejecting: %v", err)
	}
}

func TestAGreetingIsCappedAt1KiB(t *testing.T) {
	line := "V=2" + strings.Repeat(" ", 1020)
	dial(t, greeter(t, line+"\n"))
	wantError(t, dialError(t, greeter(t, line+" \n")), transport.ErrRejected)
}

func TestASilentGreetingEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := transport.TCP(serve(t, listen(t), drain), framing.Lines)
	s.Prepare = func(conn net.Conn) error { cancel(); return transport.Greeting("")(conn) }
	_, err := s.Dial(ctx)
	wantError(t, err, context.Canceled, "did not complete its greeting")
}

func TestAPipeIsDialledOnce(t *testing.T) {
	r, w := io.Pipe()
	pipe := transport.Pipe(r, w, framing.Lines)
	conn := dial(t, pipe)
	wantEcho(t, conn, "hi")
	wantError(t, dialError(t, pipe), nil, "cannot be reopened")
	if err := pipe.(io.Closer).Close(); err != nil {
		t.Error(err)
	}
	wantError(t, receiveError(conn), nil)
}

func TestClosingAPipeOverOneSocketIsNoError(t *testing.T) {
	socket := must(net.Dial("tcp", serve(t, listen(t), echo)))
	if err := dial(t, transport.Pipe(socket, socket, framing.Lines)).Close(); err != nil {
		t.Error(err)
	}
}

func TestLookupFindsTheAddressOnEachDial(t *testing.T) {
	var addr string
	errNoFile := errors.New("no port file")
	game := transport.Lookup("the port file", func(context.Context) (transport.Transport, error) {
		if addr == "" {
			return nil, errNoFile
		}
		return transport.TCP(addr, framing.Lines), nil
	})
	if wantError(t, dialError(t, game), errNoFile); game.String() != "the port file" {
		t.Errorf("named %q", game)
	}
	for _, name := range []string{"first", "second"} {
		addr = serve(t, listen(t), func(conn net.Conn) { _, _ = io.WriteString(conn, name+"\n") })
		if wantMessage(t, dial(t, game), name); game.String() != addr {
			t.Errorf("named %q, want %q", game, addr)
		}
	}
}

func TestWrapClosesTheConnectionOfAFailedStep(t *testing.T) {
	errLogin := errors.New("bad login")
	var inner transport.Conn
	game := transport.Wrap(tcpGame(t, echoes), func(_ context.Context, c transport.Conn) (transport.Conn, error) {
		inner = c
		return nil, errLogin
	})
	wantError(t, dialError(t, game), errLogin)
	wantError(t, receiveError(inner), net.ErrClosed)
}

func TestWrapEndsAStepThatOutlastsTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := transport.Wrap(tcpGame(t, stalls), func(_ context.Context, c transport.Conn) (transport.Conn, error) {
		cancel()
		return c, receiveError(c)
	}).Dial(ctx)
	wantError(t, err, context.Canceled)
}

func TestALinkFindsTheOptionalMethodsBeneathAWrapper(t *testing.T) {
	l := opened(t, &transport.Listener{})
	accepting := link.New(transport.Wrap(l, nil), link.JSONRPC(), nil)
	dialling := link.New(transport.Wrap(tcpGame(t, echoes), nil), link.JSONRPC(), nil)
	if !accepting.Accepts() || dialling.Accepts() || accepting.Status().Addr != l.String() {
		t.Error("the wrapper does not speak for what it wraps")
	}
	if err := errors.Join(accepting.Close(), dialling.Close()); err != nil {
		t.Error(err)
	}
	wantError(t, dialError(t, l), net.ErrClosed)
}
