package queue_test

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gamebridge/gamebridge/internal/queue"
)

func Example() {
	stream := queue.New(8).NewSource(true)
	places := []*queue.Place{stream.Reserve(), stream.Reserve(), stream.Reserve()}
	var calls sync.WaitGroup
	for i, place := range slices.Backward(places) {
		calls.Go(func() {
			defer place.Leave(0)
			if place.Enter(context.Background(), queue.Call{Slot: true, Game: "the game"}) == nil {
				fmt.Println("sent", i)
				place.Finish(0)
			}
		})
	}
	calls.Wait()
	// Output:
	// sent 0
	// sent 1
	// sent 2
}
