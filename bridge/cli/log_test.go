package cli_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/internal/check"
)

// logging returns a program whose command "log" runs write.
func logging(write func(*slog.Logger)) cli.App {
	app := offline()
	app.Commands = []cli.Command{{Name: "log", Run: func(_ context.Context, _ *bridge.Bridge, env cli.Env, _ []string) error {
		write(env.Logger)
		return nil
	}}}
	return app
}

func TestALogLineHasTimeLevelProcessMessageAndAttributes(t *testing.T) {
	got := run(t, logging(func(log *slog.Logger) {
		when := time.Date(2026, 4, 7, 21, 30, 45, 123e6, time.FixedZone("", 2*3600))
		_ = log.Handler().Handle(t.Context(), slog.NewRecord(when, slog.LevelError, "plain", 0))
		record := slog.NewRecord(when, slog.LevelWarn, "rich", 0)
		record.Add("x", "a b")
		_ = log.With("level", 3, "time", "noon").WithGroup("g").Handler().Handle(t.Context(), record)
	}), "log").stderr
	want := fmt.Sprintf("[2026-04-07T19:30:45.123Z] [ERROR] [PID:%d] plain\n"+
		"[2026-04-07T19:30:45.123Z] [WARN] [PID:%[1]d] rich level=3 time=noon g.x=\"a b\"\n", os.Getpid())
	if got != want {
		t.Errorf("the log is\n%swant\n%s", got, want)
	}
}

func TestTextCannotForgeALogLine(t *testing.T) {
	const forged = "x\n[2026-01-01T00:00:00.000Z] [ERROR] \r\x1b[2J\u009b\u2028\u202e"
	got := run(t, logging(func(log *slog.Logger) { log.WithGroup(forged).Warn(forged, forged, forged) }), "log").says(`x\n[2026`).stderr
	if !regexp.MustCompile(`^[ -~]+\n$`).MatchString(got) {
		t.Errorf("the log is %q", got)
	}
}

func TestCommandsForAPersonLogOnlyWarningsUnlessAsked(t *testing.T) {
	app := newApp(newGame(t).Addr())
	run(t, app, "call", "look").omits("[INFO]")
	run(t, app, "serve").gives("").says("[INFO]", "serving MCP on stdio")
	run(t, app, "serve", "--log-level", "error").omits("[INFO]")
	run(t, app, "call", "spawn", `extra={"password":"hunter2"}`, "--log-level", "DEBUG").
		gives("spawned\n").says("[DEBUG]", `\"method\":\"spawn\"`, "spawned").omits("hunter2")
}

func TestALogFileIsAppendedToAndBeatsOpenLog(t *testing.T) {
	own, named := tempFile(t, ""), tempFile(t, "earlier\n")
	app := logging(func(log *slog.Logger) { log.Info("hello") })
	app.OpenLog = func() (*os.File, error) { return os.OpenFile(own, os.O_WRONLY|os.O_APPEND, 0) }

	run(t, app, "log", "--log-file", named).exits(0).omits("hello")
	if got := read(t, named); !strings.HasPrefix(got, "earlier\n[") || !strings.HasSuffix(got, "] hello\n") || read(t, own) != "" {
		t.Errorf("the named log is %q and the program's own %q", got, read(t, own))
	}
	run(t, app, "serve").exits(0).says("demo logs to " + own).omits("[INFO]")
	check.Says(t, read(t, own), "serving MCP on stdio")
}
