package transport_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gamebridge/gamebridge/framing"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/internal/unwrap"
	"github.com/gamebridge/gamebridge/transport"
)

// roleVar makes the test binary play a game.
const roleVar = "TRANSPORT_TEST_ROLE"

func child(role string, args ...string) *transport.Process {
	return &transport.Process{
		Command: append([]string{must(os.Executable())}, args...),
		Env:     []string{roleVar + "=" + role, "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + os.Getenv("GOCOVERDIR")},
		Framing: framing.Lines,
	}
}

func command(role string) *exec.Cmd {
	p := child(role)
	cmd := exec.Command(p.Command[0])
	cmd.Env = append(os.Environ(), p.Env...)
	return cmd
}

func playRole(role string) {
	linger := func() { time.Sleep(2 * patience) }
	switch role {
	case stalls:
		linger()
	case "stubborn": // stays when its input ends
		fmt.Println(os.Getpid())
		linger()
	case "crash":
		fmt.Println(os.Getpid())
		os.Exit(3)
	case "noisy":
		fmt.Fprintf(os.Stderr, "starting\r\n\n{\"token\":\"hunter2\"}\n%s\n", strings.Repeat("x", 200<<10))
		fmt.Println("ready")
		_, _ = io.Copy(io.Discard, os.Stdin)
		fmt.Fprint(os.Stderr, "saved")
	case "foreign":
		fmt.Fprintf(os.Stderr, "caf\xe9\n%s\n", strings.Repeat("世", 2<<10))
		fmt.Println("ready")
	case "complains":
		fmt.Println("first")
		fmt.Fprintln(os.Stderr, "illegal move")
		fmt.Println("last")
	case "chatty":
		fmt.Fprintf(os.Stderr, "rcon_password=hunter2\n%s {\"token\":\"hunter2\"}\n", strings.Repeat("x", 4<<10-8))
		fmt.Fprintf(os.Stderr, "%s\nlast\n", strings.Repeat("y", 3<<20))
	case "saves": // stays when its input ends, and saves at a signal, slowly and noisily
		asked := make(chan os.Signal, 1)
		signal.Notify(asked, syscall.SIGTERM)
		fmt.Println(os.Getpid())
		<-asked
		time.Sleep(must(time.ParseDuration(os.Args[2])))
		fmt.Println(strings.Repeat("x", 1<<20))
		must(0, os.WriteFile(os.Args[1], nil, 0o600))
	case "describe":
		fmt.Printf("%q %s\n", os.Args[1:], filepath.Base(must(os.Getwd())))
	case "launcher":
		cmd := command("stubborn")
		cmd.Stdout = os.Stdout
		_, _ = os.Stdin.Read(make([]byte, 1)) // by now we are in the bridge's job
		_ = cmd.Run()
	case "deserter": // leaves behind a process that holds its output
		cmd := command(stalls)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		detach(cmd)
		must(0, cmd.Start())
		fmt.Println(cmd.Process.Pid)
		os.Exit(3)
	case "bridge":
		conn := must(child("stubborn").Dial(context.Background()))
		fmt.Printf("%s\n", must(conn.Receive()))
		linger()
	default:
		playStream(role, struct {
			io.Reader
			io.Writer
		}{os.Stdin, os.Stdout}, nil)
	}
}

func receivePID(conn transport.Conn) int { return must(strconv.Atoi(string(must(conn.Receive())))) }

func TestAProcessSpeaksAnyFraming(t *testing.T) {
	for _, f := range []framing.Framing{framing.LittleEndian32, framing.ContentLength{}, framing.BareJSON{}} {
		p := child(echoes)
		p.Framing = f
		wantEcho(t, dial(t, p), "{\n\"n\":1}")
	}
}

func TestAProcessGetsItsArgumentsAsText(t *testing.T) {
	args := []string{"two words", `$HOME "; &`}
	p := child("describe", args...)
	p.Dir = t.TempDir()
	wantMessage(t, dial(t, p), fmt.Sprintf("%q %s", args, filepath.Base(p.Dir)))
	if p.String() != p.Command[0] {
		t.Errorf("named %q", p)
	}
}

func TestStderrReachesTheLogToItsLastWord(t *testing.T) {
	var log bytes.Buffer
	p := child("noisy")
	p.Logger = slog.New(slog.NewTextHandler(&log, nil))
	conn := dial(t, p)
	wantMessage(t, conn, "ready")
	conn.Close()
	text := log.String()
	if !strings.Contains(text, "line=starting\n") || !strings.Contains(text, "[redacted]") || strings.Contains(text, "hunter2") {
		t.Errorf("the log starts %.300q", text)
	}
	if pieces := strings.Count(text, "line="+strings.Repeat("x", 4<<10)+"\n"); pieces != 50 {
		t.Errorf("200 KiB came in %d pieces of 4 KiB", pieces)
	}
	if !strings.Contains(text, "line=saved") {
		t.Error("what the child said while leaving is lost")
	}
}

func TestStderrReachesAJSONLogUngarbled(t *testing.T) {
	var log bytes.Buffer
	p := child("foreign")
	p.Logger = slog.New(slog.NewJSONHandler(&log, nil))
	conn := dial(t, p)
	wantMessage(t, conn, "ready")
	conn.Close()
	check.Says(t, log.String(), `caf\\xe9`)
	check.Equal(t, strings.Count(log.String(), "世"), 2<<10)
}

// spanOnly is a handler that takes records only within a span.
type spanOnly struct{ slog.Handler }

func (spanOnly) Enabled(ctx context.Context, _ slog.Level) bool { return ctx.Value(spanOnly{}) != nil }

func TestStderrIsLoggedWithTheContextOfTheDial(t *testing.T) {
	var log bytes.Buffer
	p := child("foreign")
	p.Logger = slog.New(spanOnly{slog.NewTextHandler(&log, nil)})
	conn := must(p.Dial(context.WithValue(t.Context(), spanOnly{}, true)))
	wantMessage(t, conn, "ready")
	conn.Close()
	check.Says(t, log.String(), "caf")
}

func TestMergedStderrIsReadInOrderWithTheOutput(t *testing.T) {
	p := child("complains")
	p.MergeStderr = true
	conn := dial(t, p)
	for _, line := range []string{"first", "illegal move", "last"} {
		wantMessage(t, conn, line)
	}
}

func TestStderrWithNoLoggerDoesNotBlockTheChild(t *testing.T) {
	wantMessage(t, dial(t, child("noisy")), "ready")
}

func TestACrashIsReportedAndTheNextDialRestarts(t *testing.T) {
	p, last := child("crash"), 0
	for range 2 {
		conn := dial(t, p)
		pid := receivePID(conn)
		if wantError(t, receiveError(conn), nil, "process ended", "3"); pid == last {
			t.Error("no new process")
		}
		wantError(t, conn.Send([]byte("hi")), nil)
		last = pid
	}
}

func TestCloseKillsAChildThatStays(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	t.Parallel()
	conn := dial(t, child("stubborn"))
	pid := receivePID(conn)
	if gone(pid) {
		t.Fatal("the child is not running")
	}
	if conn.Close(); !gone(pid) {
		t.Error("the child outlived Close")
	}
}

func TestCloseKillsDescendants(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits until a process is killed")
	}
	t.Parallel()
	conn := dial(t, child("launcher"))
	send(t, conn, "")
	pid := receivePID(conn)
	conn.Close()
	check.Eventually(t, "the grandchild is gone", func() bool { return gone(pid) })
}

func TestADetachedDescendantHidesNoCrash(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	t.Parallel()
	conn := dial(t, child("deserter"))
	if left, err := os.FindProcess(receivePID(conn)); err == nil {
		defer left.Kill() //nolint:errcheck // it may be gone
	}
	wantError(t, await(t, start(func() error { return receiveError(conn) })), nil, "process ended")
	_ = await(t, start(conn.Close))
}

func TestTheChildDiesWhenTheBridgeIsKilled(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "windows" {
		t.Skip("only Linux and Windows tie a child's life to its parent's")
	}
	bridge := command("bridge")
	out := must(bridge.StdoutPipe())
	must(0, bridge.Start())
	var pid int
	must(fmt.Fscan(out, &pid))
	must(0, bridge.Process.Kill())
	_ = bridge.Wait()
	check.Eventually(t, "the orphan is gone", func() bool { return gone(pid) })
}

func TestAProcessThatCannotStartSaysWhy(t *testing.T) {
	missing := &transport.Process{Command: []string{filepath.Join(t.TempDir(), "no-such-game")}, Framing: framing.Lines}
	wantError(t, dialError(t, missing), nil, "no-such-game")
	wantError(t, dialError(t, new(transport.Process)), nil, "Process.Command")
	_, err := child(echoes).Dial(within(t, 0))
	wantError(t, err, context.DeadlineExceeded)
}

func TestAChildIsAskedAndGivenTimeToSave(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	if runtime.GOOS == "windows" {
		t.Skip("Ctrl+Break needs a console, which a test may not have")
	}
	t.Parallel()
	saves := func(takes string, stopWait time.Duration) bool {
		world := filepath.Join(t.TempDir(), "world")
		p := child("saves", world, takes)
		p.StopWait = stopWait
		conn := dial(t, p)
		pid := receivePID(conn)
		if conn.Close(); !gone(pid) {
			t.Error("the child outlived Close")
		}
		_, err := os.Stat(world)
		return err == nil
	}
	if !saves("100ms", 0) {
		t.Error("the game was killed before it saved")
	}
	if saves("5s", 100*time.Millisecond) {
		t.Error("StopWait was not kept")
	}
}

func TestAMissingProgramGetsAdviceThatFits(t *testing.T) {
	p := &transport.Process{Command: []string{"no-such-game"}, Framing: framing.Lines}
	found := transport.Lookup("the game", func(context.Context) (transport.Transport, error) { return layer{p}, nil })
	wantError(t, dialError(t, found), exec.ErrNotFound, "install it")
	if d, _ := unwrap.As[transport.Describer](transport.Wrap(found, unchanged)); !d.Traits().Owned || d.Traits().Hint == "" {
		t.Errorf("the traits are %+v", d.Traits())
	}
}
