package bridge_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/check"
)

// atScale runs a benchmark at a usual size and at ten times that.
func atScale(b *testing.B, usual int, run func(b *testing.B, n int)) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint(times, "x"), func(b *testing.B) { run(b, usual*times) })
	}
}

func BenchmarkListing(b *testing.B) {
	atScale(b, 100, func(b *testing.B, n int) {
		game := announcing(listing(n, "Does a thing."))
		for b.Loop() {
			br := bridge.New("test", nil)
			bridge.Announce(br, br.Attach("game", game), catalog)
			check.Equal(b, len(br.Tools(b.Context())), n+2)
			br.Close()
		}
	})
}

func BenchmarkReplay(b *testing.B) {
	atScale(b, 100, func(b *testing.B, n int) {
		recording := recordedListings(n)
		for b.Loop() {
			rec, _ := bridge.ReadRecording(strings.NewReader(recording))
			br := bridge.New("test", &bridge.Options{Replay: rec})
			bridge.Announce(br, br.Attach("game", announcing("")), catalog)
			check.Equal(b, len(br.Tools(b.Context())), 102)
			br.Close()
		}
	})
}

func BenchmarkSearch(b *testing.B) {
	atScale(b, 1<<20, func(b *testing.B, n int) {
		br, _, handle := held(b, 0, strings.Repeat("0,", n/2))
		args := fmt.Sprintf(`{"handle":%q,"search":"%s1"}`, handle, strings.Repeat("0,", 100))
		for b.Loop() {
			check.Says(b, call(b, br, "read_result", args), "[0 matches")
		}
	})
}
