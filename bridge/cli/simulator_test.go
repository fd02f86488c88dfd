package cli_test

import (
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/bridge/cli"
)

type listeningGame struct{ net.Listener }

func (g listeningGame) Addr() string { return g.Listener.Addr().String() }

func TestSimulatorGivesSetupItsAddressAndIsClosedAtTheEnd(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var addr string
	app := cli.App{
		Name: "farm",
		Sim:  cli.Simulator(func() (listeningGame, error) { return listeningGame{listener}, nil }),
		Setup: func(_ *bridge.Bridge, env cli.Env) error {
			addr = env.Addr
			return nil
		},
	}
	status := cli.Run(t.Context(), app, []string{"--sim", "tools"}, cli.Streams{})
	if status != 0 || addr != listener.Addr().String() {
		t.Errorf("the status is %d, and Setup got %q in place of %s", status, addr, listener.Addr())
	}
	if err := listener.Close(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("the simulator was left running: closing it gave %v", err)
	}
}

func TestSimulatorThatCannotStartEndsTheProgram(t *testing.T) {
	app := cli.App{
		Name:  "farm",
		Sim:   cli.Simulator(func() (*listeningGame, error) { return nil, errors.New("no barn") }),
		Setup: func(*bridge.Bridge, cli.Env) error { return nil },
	}
	var stderr strings.Builder
	status := cli.Run(t.Context(), app, []string{"--sim", "tools"}, cli.Streams{Stderr: &stderr})
	if status != 1 || !strings.Contains(stderr.String(), "no barn") {
		t.Errorf("the status is %d, with: %s", status, &stderr)
	}
}
