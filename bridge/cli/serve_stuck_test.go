package cli_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
)

func TestServingGoesOnAndEndsThoughNobodyReadsTheLog(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits on the real clock")
	}
	app := offline()
	app.WhileServing = func(_ context.Context, _ *bridge.Bridge, env cli.Env) { fmt.Fprintln(env.Stderr, "hello") }
	var input strings.Builder
	for id := range 400 {
		input.WriteString(strings.Replace(callLine("look"), `"id":1`, fmt.Sprintf(`"id":%d`, id), 1))
	}
	unread, stderr := io.Pipe()
	defer unread.Close()
	var stdout output
	status := cli.Run(t.Context(), app, []string{"--log-level=debug"}, cli.Streams{Stdin: strings.NewReader(input.String()), Stdout: &stdout, Stderr: stderr})
	if replies := strings.Count(stdout.String(), `"result"`); status != 0 || replies != 400 {
		t.Errorf("the status is %d, after %d replies", status, replies)
	}
}

func TestLogLinesThatAreDroppedAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, stderr := io.Pipe()
		logged := make(chan struct{})
		app := offline()
		app.WhileServing = func(_ context.Context, _ *bridge.Bridge, env cli.Env) {
			defer close(logged)
			for range 10 {
				fmt.Fprintln(env.Stderr, strings.Repeat("x", 1e6))
			}
		}
		go func() {
			defer stderr.Close()
			cli.Run(t.Context(), app, []string{"--log-level=error"}, cli.Streams{Stderr: stderr})
		}()
		<-logged
		text, _ := io.ReadAll(log)
		if lines := strings.Split(string(text), "\n"); len(lines) != 6 || !strings.HasSuffix(lines[4], "not read in time count=6") {
			t.Errorf("the log has %d lines, and ends in %q", len(lines)-1, text[len(text)-100:])
		}
	})
}

func TestRepliesThatAreLostGiveAMessageAndAFailingStatus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unread, stdout := io.Pipe()
		defer unread.Close()
		var stderr output
		status := cli.Run(t.Context(), offline(), nil, cli.Streams{Stdin: strings.NewReader(callLine("look")), Stdout: stdout, Stderr: &stderr})
		outcome{t, status, "", stderr.String()}.exits(1).says("demo: replies were lost")
	})
}

func TestFlagsAllowHostsAndOrigins(t *testing.T) {
	url := serveHTTP(t, offline(), "--transport=http", "--allow-host=a.example, Host.Docker.Internal",
		"--allow-origin=HTTPS://Friend.example:443/", "--allow-origin=http://localhost:5173")
	for origin, want := range map[string]int{"https://friend.example": 200, "http://localhost:5173": 200, "http://friend.example": 403} {
		if got := post(t, url, "Origin", origin); got != want {
			t.Errorf("%s got %d", origin, got)
		}
	}
	for host, want := range map[string]int{"host.docker.internal:8080": 200, "b.example": 403} {
		if got := post(t, url, "Host", host); got != want {
			t.Errorf("%s got %d", host, got)
		}
	}
	for _, bad := range []string{"--allow-host=*", "--allow-host=http://a", "--allow-origin=*", "--allow-origin=null", "--allow-origin=https://a/page"} {
		run(t, offline(), bad).exits(2).says("like")
	}
}
