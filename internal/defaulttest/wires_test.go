package defaulttest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport"
	"github.com/gamebridge/gamebridge/transport/link"
)

func listen(t *testing.T) net.Listener {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { port.Close() })
	return port
}

// A noticed port says when it is waiting for a connection.
type noticed struct {
	net.Listener
	accepting chan none
}

func (n *noticed) Accept() (net.Conn, error) {
	n.accepting <- none{}
	return n.Listener.Accept()
}

// A pipePort is a listening port in memory, which works on synctest's clock.
type pipePort struct {
	arrivals chan net.Conn
	closed   context.Context
	close    func()
}

func newPipePort() *pipePort {
	p := &pipePort{arrivals: make(chan net.Conn)}
	p.closed, p.close = context.WithCancel(context.Background())
	return p
}

func (p *pipePort) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1} }
func (p *pipePort) Close() error   { p.close(); return nil }

func (p *pipePort) Accept() (net.Conn, error) {
	select {
	case conn := <-p.arrivals:
		return conn, nil
	case <-p.closed.Done():
		return nil, net.ErrClosed
	}
}

func (p *pipePort) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	p.arrivals <- far
	return near, nil
}

// join connects a game that answers each call with its name, and speaks only then.
func (p *pipePort) join(name string) net.Conn {
	conn, _ := p.dial(context.Background(), "", "")
	go func() {
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			fmt.Fprintf(conn, "%q\n", name)
		}
	}()
	time.Sleep(time.Second)
	return conn
}

func ask(t *testing.T, l *link.Link) string {
	reply, err := l.Call(t.Context(), link.Request{})
	return fmt.Sprint(string(reply), err)
}

func TestASilentSocketDoesNotTakeTheGamesPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		port := newPipePort()
		l := link.New(&transport.Listener{Bound: port, Framing: framing.Lines}, link.Format{}, nil)
		defer l.Close()
		go func() { _ = l.Connect(t.Context()) }()
		game := port.join("game")
		port.join("stranger")
		time.Sleep(time.Hour)
		check.Equal(t, ask(t, l), `"game"<nil>`)

		game.Close()
		time.Sleep(10 * time.Second)
		port.join("restarted")
		check.Equal(t, ask(t, l), `"restarted"<nil>`)
	})
}

func TestACallToAGameThatNeverComesFailsAfterTwoSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, over := range []transport.Transport{
			&transport.Listener{Bound: newPipePort(), Framing: framing.Lines},
			&transport.Poller{Bound: newPipePort()},
			&transport.Mailbox{Dir: t.TempDir()},
		} {
			l := link.New(over, link.Format{}, nil)
			for range 2 {
				began := time.Now()
				_, err := l.Call(t.Context(), link.Request{})
				check.Equal(t, errors.Is(err, link.ErrNotSent), true)
				check.Says(t, err, "the game has not")
				check.Equal(t, time.Since(began).Truncate(time.Second), 2*time.Second)
			}
			l.Close()
		}
	})
}

// slowly plays a game that takes one call, says nothing for 14 s, answers and goes.
func slowly(t *testing.T, over transport.Transport, take func() bool, answer func(reply string)) {
	l := link.New(over, link.Format{}, nil)
	defer l.Close()
	go func() {
		for !take() {
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(14 * time.Second)
		answer(`"baked"` + "\n")
	}()
	check.Equal(t, ask(t, l), `"baked"<nil>`)
	time.Sleep(11 * time.Second)
	check.Equal(t, l.Status().State, link.StateDown)
}

func TestAPollingGameMayWorkOnACallForLongerThanItsSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		port, session := newPipePort(), ""
		client := http.Client{Transport: &http.Transport{DialContext: port.dial, DisableKeepAlives: true}}
		post := func(path, body string) string {
			resp, err := client.Post("http://127.0.0.1:1"+path+"?session="+session, "", strings.NewReader(body))
			if err != nil {
				return ""
			}
			defer resp.Body.Close()
			text, _ := io.ReadAll(resp.Body)
			return string(text)
		}
		slowly(t, &transport.Poller{Bound: port}, func() bool {
			if session == "" {
				session = post("/open", "")
			}
			return post("/poll", "") != ""
		}, func(reply string) { post("/send", reply) })
	})
}

func TestAMailboxGameMayTooAndItsFilesAreTheOwnersAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, id := t.TempDir(), ""
		path := func(name string) string { return filepath.Join(dir, "gamebridge-"+name+".txt") }
		take := func(name string) string {
			info, err := os.Stat(path(name))
			if err != nil {
				return ""
			}
			if runtime.GOOS != "windows" {
				check.Equal(t, info.Mode().Perm(), 0o600)
			}
			text, _ := os.ReadFile(path(name))
			_ = os.Remove(path(name))
			return string(text)
		}
		slowly(t, &transport.Mailbox{Dir: dir}, func() bool {
			if id == "" {
				id, _, _ = strings.Cut(take("invite"), " ")
			}
			return take(id+"-request") != ""
		}, func(reply string) { _ = os.WriteFile(path(id+"-reply"), []byte(reply+id+"\n"), 0o600) })
	})
}

func TestAnEmptyFailureHasText(t *testing.T) {
	check.Equal(t, fmt.Sprint(new(link.Failure)), "the call failed")
}
