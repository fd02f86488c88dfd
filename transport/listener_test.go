package transport_test

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
)

// opened starts l on a free port.
func opened(t *testing.T, l *transport.Listener) *transport.Listener {
	if l.Bound == nil {
		l.Bound = listen(t)
	}
	t.Cleanup(func() { l.Close() })
	wantError(t, absence(t, l), nil, "the game has not connected")
	return l
}

// absence returns the error of a dial that does not wait.
func absence(t *testing.T, l *transport.Listener) error {
	_, err := l.Dial(within(t, 0))
	return err
}

func dialIn(t *testing.T, l *transport.Listener, says string) net.Conn {
	conn := must(net.Dial(l.Bound.Addr().Network(), l.String()))
	t.Cleanup(func() { conn.Close() })
	must(io.WriteString(conn, says))
	return conn
}

func wantHangUp(t *testing.T, conn net.Conn) {
	t.Helper()
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the connection is still open")
	}
}

func handshake(target, host, header string) string {
	if header != "" {
		header += "\r\n"
	}
	return "GET " + target + " HTTP/1.1\r\nHost: " + host + "\r\n" + header +
		"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
}

func wantStatus(t *testing.T, conn net.Conn, want int) {
	t.Helper()
	if resp := must(http.ReadResponse(bufio.NewReader(conn), nil)); resp.StatusCode != want {
		t.Fatalf("got HTTP %s, want %d", resp.Status, want)
	}
}

var listenerKinds = map[string]framing.Framing{"TCP": framing.Lines, "WebSocket": nil}

// gameFor returns a game's way in to l.
func gameFor(l *transport.Listener) transport.Transport {
	if l.Framing == nil {
		return &transport.WebSocket{URL: "ws://" + l.String()}
	}
	return transport.TCP(l.String(), l.Framing)
}

func TestANewConnectionReplacesADeadOne(t *testing.T) {
	for name, f := range listenerKinds {
		t.Run(name, func(t *testing.T) {
			l := opened(t, &transport.Listener{Framing: f})
			dead, old := dial(t, gameFor(l)), dial(t, l)
			send(t, dial(t, gameFor(l)), "reloaded")
			wantError(t, receiveError(old), nil, "took its place")
			wantError(t, receiveError(dead), nil)
			wantMessage(t, dial(t, l), "reloaded")
		})
	}
}

func TestOnlyTheNewestWaitingConnectionIsHandedOut(t *testing.T) {
	for name, f := range listenerKinds {
		t.Run(name, func(t *testing.T) {
			l := opened(t, &transport.Listener{Framing: f})
			silent := dial(t, gameFor(l)) // over TCP, slower to pass the checks
			send(t, dial(t, gameFor(l)), "newest")
			wantError(t, await(t, start(func() error { return receiveError(silent) })), nil)
			wantMessage(t, dial(t, l), "newest")
		})
	}
}

func TestClosingAListenerEndsEverything(t *testing.T) {
	for name, f := range listenerKinds {
		t.Run(name, func(t *testing.T) {
			l := opened(t, &transport.Listener{Framing: f})
			game := dial(t, gameFor(l))
			dial(t, l)
			waiting := start(func() error { return dialError(t, l) })
			l.Close()
			wantError(t, await(t, waiting), net.ErrClosed)
			wantError(t, receiveError(game), nil)
			_, err := l.Bound.Accept()
			wantError(t, err, net.ErrClosed)
		})
	}
}

func TestClosingAnUnusedListenerReleasesItsPort(t *testing.T) {
	l := &transport.Listener{Bound: listen(t)}
	l.Close()
	_, err := l.Bound.Accept()
	wantError(t, err, net.ErrClosed)
}

func TestAListenerOnPortZeroNamesThePortItGot(t *testing.T) {
	l := &transport.Listener{Addr: "127.0.0.1:0", Framing: framing.Lines}
	defer l.Close()
	wantError(t, absence(t, l), nil, "is listening")
	send(t, dial(t, gameFor(l)), "found")
	wantMessage(t, dial(t, l), "found")
}

func TestABusyPortIsSaidPlainlyAndTriedAgain(t *testing.T) {
	other := listen(t)
	l := &transport.Listener{Addr: other.Addr().String()}
	defer l.Close()
	wantError(t, absence(t, l), nil, l.Addr, "another bridge holds the port")
	other.Close()
	check.Eventually(t, "the port is ours", func() bool { return strings.Contains(absence(t, l).Error(), "is listening") })
}

// posing is a loopback port that claims another address.
type posing struct {
	net.Listener
	ip net.IP
}

func (p posing) Addr() net.Addr { return &net.TCPAddr{IP: p.ip, Port: 1} }

func TestAListenerOffLoopbackNeedsAToken(t *testing.T) {
	for _, ip := range []net.IP{nil, net.IPv4zero, net.IPv6zero, net.IPv4(192, 0, 2, 1)} {
		wantError(t, absence(t, &transport.Listener{Bound: posing{listen(t), ip}}), nil, "set a token")
		opened(t, &transport.Listener{Bound: posing{listen(t), ip}, Token: "sesame"})
	}
}

func TestABadListenAddressIsNamed(t *testing.T) {
	wantError(t, absence(t, new(transport.Listener)), nil, "Listener.Addr")
	err := absence(t, &transport.Listener{Addr: "127.0.0.1"})
	if wantError(t, err, nil, "missing port"); strings.Contains(err.Error(), "another bridge") {
		t.Errorf("misleading: %v", err)
	}
}

func TestAListenerTakesAUnixSocketWithoutAToken(t *testing.T) {
	l := opened(t, &transport.Listener{Bound: listenUnix(t), Framing: framing.Lines})
	dialIn(t, l, "hi\n")
	wantMessage(t, dial(t, l), "hi")
}

func TestOverTCPTheFirstMessageIsTheToken(t *testing.T) {
	l := opened(t, &transport.Listener{Framing: framing.Lines, Token: "sesame"})
	long := strings.Repeat("x", 5000)
	game := dialIn(t, l, "sesame\r\n"+long+"\n")
	conn := dial(t, l)
	wantMessage(t, conn, long)

	// The last is a line that never ends, and is past the token plus 1 KiB.
	for _, stranger := range []string{"wrong\n", "sesame2\n", "\n", strings.Repeat("x", 6+1024)} {
		wantHangUp(t, dialIn(t, l, stranger))
		check.Eventually(t, "the refusal is told", func() bool { return strings.Contains(absence(t, l).Error(), "not the token") })
	}
	must(io.WriteString(game, "still here\n"))
	wantMessage(t, conn, "still here")
}

func TestAPortCheckOrWebPageDoesNotReplaceTheGame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		port := newMemoryPort()
		l := opened(t, &transport.Listener{Bound: port, Framing: framing.Lines})
		game := port.dial(t)
		conn := dial(t, l)
		port.dial(t).Close()
		page := port.dial(t)
		must(io.WriteString(page, "POST / HTTP/1.1\r\n\r\n{}\n"))
		wantHangUp(t, page)
		synctest.Wait()
		wantError(t, absence(t, l), nil, "spoke HTTP")
		go io.WriteString(game, "still here\n") //nolint:errcheck // seen below
		wantMessage(t, conn, "still here")
	})
}

func TestALateWebPageDeliversNothing(t *testing.T) {
	l := opened(t, &transport.Listener{Framing: framing.Lines})
	page, conn := dialIn(t, l, ""), dial(t, l)
	must(io.WriteString(page, "POST / HTTP/1.1\r\n\r\n{}\n"))
	wantError(t, receiveError(conn), nil, "spoke HTTP")
}

func TestAWebSocketListenerChecksPathOriginAndToken(t *testing.T) {
	const own, lan = "127.0.0.1:1", "192.0.2.1:1" // only ever Host and Origin headers
	for name, c := range map[string]struct {
		token, target, host, header string
		status                      int
		told                        string
	}{
		"no origin":            {"", "/hub", own, "", 101, ""},
		"own origin":           {"", "/hub", own, "Origin: http://" + own, 101, ""},
		"own origin as ws":     {"", "/hub", own, "Origin: ws://" + own, 101, ""},
		"listed origin":        {"", "/hub", own, "Origin: https://game.example", 101, ""},
		"foreign origin":       {"", "/hub", own, "Origin: https://other.example", 403, "other.example"},
		"other local page":     {"", "/hub", own, "Origin: http://127.0.0.1:2", 403, "Origins"},
		"null origin":          {"", "/hub", own, "Origin: null", 403, "Origins"},
		"rebound name":         {"", "/hub", "other.example", "Origin: http://other.example", 403, "Origins"},
		"wrong path":           {"", "/", own, "", 404, "/hub"},
		"bearer token":         {"sesame", "/hub", own, "Authorization: Bearer sesame", 101, ""},
		"query token":          {"sesame", "/hub?token=sesame", own, "", 101, ""},
		"engine on a network":  {"sesame", "/hub?token=sesame", lan, "Origin: http://" + lan, 101, ""},
		"token, wrong origin":  {"sesame", "/hub?token=sesame", own, "Origin: https://other.example", 403, "Origins"},
		"no token":             {"sesame", "/hub", own, "", 401, "token"},
		"wrong token":          {"sesame", "/hub?token=x", own, "Authorization: Bearer y", 401, "token"},
		"headers below 64 KiB": {"", "/hub", own, "X: " + strings.Repeat("x", 63<<10), 101, ""},
		"headers past 64 KiB":  {"", "/hub", own, "X: " + strings.Repeat("x", 72<<10), 431, ""},
	} {
		t.Run(name, func(t *testing.T) {
			l := opened(t, &transport.Listener{Token: c.token, Path: "/hub", Origins: []string{"https://Game.example/"}})
			wantStatus(t, dialIn(t, l, handshake(c.target, c.host, c.header)), c.status)
			if c.status == http.StatusSwitchingProtocols {
				dial(t, l)
			} else {
				wantError(t, absence(t, l), nil, c.told)
			}
		})
	}
}

func TestAWebSocketListenerAppliesItsOptions(t *testing.T) {
	l := opened(t, &transport.Listener{Binary: true, Max: 3})
	game, conn := dial(t, gameFor(l)), dial(t, l)
	send(t, conn, "\xff")
	wantMessage(t, game, "\xff")
	send(t, game, "four")
	wantError(t, receiveError(conn), framing.ErrTooLarge)

	l = opened(t, &transport.Listener{Ping: 20 * time.Millisecond})
	dial(t, gameFor(l))
	wantError(t, receiveError(dial(t, l)), nil, "did not answer a ping")
}

// A memoryPort is a net.Listener that works under synctest's clock.
type memoryPort struct {
	waiting  chan net.Conn
	closed   chan struct{}
	closing  atomic.Bool
	accepted atomic.Int32
}

func newMemoryPort() *memoryPort {
	return &memoryPort{waiting: make(chan net.Conn, 1000), closed: make(chan struct{})}
}

func (p *memoryPort) dial(t *testing.T) net.Conn {
	near, far := net.Pipe()
	t.Cleanup(func() { near.Close() })
	p.waiting <- far
	return near
}

func (p *memoryPort) Accept() (net.Conn, error) {
	select {
	case conn := <-p.waiting:
		p.accepted.Add(1)
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *memoryPort) Close() error {
	if !p.closing.Swap(true) {
		close(p.closed)
	}
	return nil
}

func (p *memoryPort) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

func TestNewcomersGet5SecondsAnd64Places(t *testing.T) {
	for name, f := range listenerKinds {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				port, began := newMemoryPort(), time.Now()
				l := opened(t, &transport.Listener{Bound: port, Framing: f, Token: "sesame"})
				first := port.dial(t)
				for range 200 {
					port.dial(t)
				}
				synctest.Wait()
				if n := port.accepted.Load(); n != 64+1 { // one more waits for a place
					t.Errorf("took on %d newcomers", n)
				}
				if wantHangUp(t, first); time.Since(began) != 5*time.Second {
					t.Errorf("a silent newcomer stayed for %v", time.Since(began))
				}
				synctest.Wait()
				if l.Close(); time.Since(began) != 5*time.Second {
					t.Error("Close waited for newcomers")
				}
			})
		})
	}
}
