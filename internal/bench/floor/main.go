// Floor is a relay with no SDK and no checks, on one goroutine. It does not
// even parse the game's reply.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"log"
	"os"

	"github.com/gamebridge/gamebridge/internal/bench/wire"
)

type object = map[string]any

func main() {
	game, out := wire.NewClient(os.Args[1]), json.NewEncoder(os.Stdout)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var req struct {
			ID     json.RawMessage
			Method string
			Params struct{ Arguments json.RawMessage }
		}
		if json.Unmarshal(lines.Bytes(), &req) != nil || req.ID == nil {
			continue
		}
		result := object{"tools": []object{{"name": "s1_get_npc"}}}
		if req.Method == "tools/call" {
			frame, err := game.Exchange("get_npc", req.Params.Arguments)
			if err != nil {
				log.Fatal(err)
			}
			_, text, _ := bytes.Cut(bytes.TrimSuffix(frame, []byte(`,"error":null}`)), []byte(`"result":`))
			result = object{"content": []object{{"type": "text", "text": string(text)}}}
		}
		if err := out.Encode(object{"jsonrpc": "2.0", "id": req.ID, "result": result}); err != nil {
			log.Fatal(err)
		}
	}
}
