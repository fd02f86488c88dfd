package sim_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"github.com/gamebridge/gamebridge/transport"

	"github.com/gamebridge/gamebridge/examples/neuro/sim"
)

func Example() {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	listener := &transport.Listener{Bound: port}
	defer listener.Close()
	defer sim.Start("ws://" + port.Addr().String()).Close()

	conn, err := listener.Dial(context.Background())
	if err != nil {
		fmt.Println(err)
		return
	}
	first, _ := conn.Receive()
	fmt.Println(string(first))
	// Output:
	// {
	//   "command": "startup",
	//   "game": "Matches"
	// }
}
