package bridge

import "github.com/gamebridge/gamebridge/internal/clients"

// builtIn is the Meta of the built-in tools.
var builtIn = map[string]any{clients.BuiltInKey: true}

// AddBuiltIns adds the tools that suit every bridge: game_status, batch, game_observe
// and read_result. Package cli calls it, so only other programs need to. A tool of
// the program's own that has one of these names is kept.
func (b *Bridge) AddBuiltIns() {
	b.AddStatus()
	b.AddBatch()
	b.AddObserve()
	b.AddReadResult()
}
