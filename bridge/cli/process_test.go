package cli_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
	"github.com/gamebridge/gamebridge/internal/check"
)

// A process is a run of testdata/noisy, which is killed if it outlasts our patience.
type process struct {
	*exec.Cmd
	t              *testing.T
	game           *bridgetest.Game
	stdin          io.WriteCloser
	stdout, stderr output
}

func newProcess(t *testing.T, program string, args ...string) *process {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	p := &process{t: t, game: newGame(t)}
	p.Cmd = exec.CommandContext(ctx, program, append(args, "--game-port", portOf(p.game.Addr()), "--timeout", "10m")...)
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	p.stdin, _ = p.StdinPipe()
	return p
}

func (p *process) start(input string) *process {
	p.t.Helper()
	if err := p.Start(); err != nil {
		p.t.Fatal(err)
	}
	if _, err := io.WriteString(p.stdin, input); err != nil {
		p.t.Fatal(err)
	}
	return p
}

func (p *process) wait() outcome {
	_ = p.Wait() // the status tells
	return outcome{p.t, p.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

func (p *process) terminate() {
	p.t.Helper()
	if err := p.Process.Signal(syscall.SIGTERM); err != nil {
		p.t.Fatal(err)
	}
}

func needsUnix(t *testing.T, why string) {
	if runtime.GOOS == "windows" {
		t.Skip(why)
	}
}

func TestARealProcess(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a program")
	}
	t.Parallel()
	program := bridgetest.Build(t, "./testdata/noisy")
	for name, test := range map[string]func(*testing.T, string){
		"keeps stray output off stdout":        keepsStdoutClean,
		"replies after stdin ends":             repliesAfterStdinEnds,
		"exits when its client has gone":       exitsWithItsClient,
		"lets a stdio call finish on SIGTERM":  finishesOverStdio,
		"lets an HTTP call finish on SIGTERM":  finishesOverHTTP,
		"says that its port is busy":           reportsABusyPort,
		"prints a config entry that starts it": printsAWorkingEntry,
	} {
		t.Run(name, func(t *testing.T) { test(t, program) })
	}
}

func keepsStdoutClean(t *testing.T, program string) {
	noise := []string{"noise from setup", "noise from a handler", "noise from an early logger", "noise from a child"}
	p := newProcess(t, program).start(callLine("shout")) // as echo does, with no initialize
	p.stdin.Close()
	got := p.wait().exits(0).says(noise...).stdout
	if !gjson.Valid(got) || gjson.Get(got, "result.content.0.text").Str != "shouted" {
		t.Errorf("stdout is %q", got)
	}
	newProcess(t, program, "call", "shout").start("").wait().exits(0).gives("shouted\n").says(noise...)
}

func repliesAfterStdinEnds(t *testing.T, program string) {
	p := newProcess(t, program)
	p.game.Inject("look", bridgetest.Late)
	p.start(strings.TrimSpace(callLine("look"))).stdin.Close() // only the end of input ends this line
	p.game.Wait(1)
	p.game.Release()
	p.wait().exits(0).prints("hall")
}

func exitsWithItsClient(t *testing.T, program string) {
	p := newProcess(t, program)
	p.Stdout, p.Stderr = nil, nil
	stdout, _ := p.StdoutPipe()
	stderr, _ := p.StderrPipe()
	p.game.Inject("look", bridgetest.Stall)
	p.start(callLine("look")).game.Wait(1)
	stderr.Close()
	stdout.Close()
	p.stdin.Close()
	p.wait().exits(0)
}

func finishesOverStdio(t *testing.T, program string) {
	needsUnix(t, "Windows has no SIGTERM to send")
	p := newProcess(t, program)
	p.game.Inject("look", bridgetest.Late)
	p.start(callLine("look")).game.Wait(1)
	p.terminate()
	for n := 1; !strings.Contains(p.stdout.String(), "shutting down") && !t.Failed(); n++ {
		_, _ = io.WriteString(p.stdin, strings.Replace(callLine("noop"), `"id":1`, fmt.Sprintf(`"id":%d`, n+1), 1))
		p.stdout.await(t, strings.Repeat(`.*\n`, n))
	}
	p.game.Release()
	p.wait().exits(0).prints("hall")
}

func finishesOverHTTP(t *testing.T, program string) {
	needsUnix(t, "Windows has no SIGTERM to send")
	p := newProcess(t, program, "--transport", "http", "--http-port", "0").start("")
	p.game.Inject("look", bridgetest.Late)
	client := bridgetest.Dial(t, &mcp.StreamableClientTransport{Endpoint: p.stderr.await(t, urlPattern)})
	result := make(chan string)
	go func() { result <- client.Call("look", "") }()
	p.game.Wait(1)
	p.terminate()
	for {
		if got, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "noop"}); err != nil || got.IsError {
			break // it has begun to shut down
		}
	}
	p.game.Release()
	check.Says(t, <-result, "hall")
	p.wait().exits(0).gives("")
}

func reportsABusyPort(t *testing.T, program string) {
	port := portOf(listen(t).Addr().String())
	newProcess(t, program, "--transport", "http", "--http-port", port).start("").wait().
		exits(1).says("port "+port+" is already in use", "--http-port")
}

func printsAWorkingEntry(t *testing.T, program string) {
	name := `my "games" \ here`
	if runtime.GOOS == "windows" {
		name = "my 'games' here.exe"
	}
	copied := filepath.Join(t.TempDir(), name)
	if err := os.Link(program, copied); err != nil {
		t.Fatal(err)
	}
	entry := gjson.Get(newProcess(t, copied, "config", "vscode").start("").wait().exits(0).stdout, "servers.noisy")
	var args []string
	for _, arg := range entry.Get("args").Array() {
		args = append(args, arg.Str)
	}
	check.Says(t, entry.Get("command").Str, name)
	check.Says(t, bridgetest.Start(t, entry.Get("command").Str, args...).Call("look", ""), "hall")
}
