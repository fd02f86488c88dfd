package main

import (
	"io"
	"net"
	"os"
	"testing"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"

	"github.com/gamebridge/gamebridge/examples/gabp/sim"
)

// When a bridge starts the test program as its game, that plays the simulator on
// the port that it is given.
func init() {
	if os.Getenv("GABS_GAME_ID") != "gamebridge" {
		return
	}
	mod, _ := sim.Start(os.Getenv("GABP_TOKEN"))
	listener, _ := net.Listen("tcp", "127.0.0.1:"+os.Getenv("GABP_SERVER_PORT"))
	for {
		near, _ := listener.Accept()
		far, _ := net.Dial("tcp", mod.Addr())
		go func() { _, _ = io.Copy(near, far) }()
		go func() { _, _ = io.Copy(far, near) }()
	}
}

func TestALaunchedGameGetsAFreePortAndAFreshToken(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the program")
	}
	self, _ := os.Executable()
	client := bridgetest.Start(t, bridgetest.Build(t, "."), "--launch", self)
	contains(t, client.Call("start_game", ""), "it answers")
	contains(t, client.Call("inventory_get", ""), "torch")
	client.Call("stop_game", "")
	contains(t, client.CallError("inventory_get", ""), "stopped on purpose")
}
