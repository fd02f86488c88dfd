package mcpserve

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gamebridge/gamebridge/internal/queue"
)

// Whatever comes first, the next line is answered and only JSON is written.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"", "\uFEFF{", `[{}]`, `{"jsonrpc":"2.0","id":1.5,"method":"tools/list"}`, `{"jsonrpc":"2.0","id":"x","result":1}`,
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":{}}}`,
		`{"jsonrpc":"2.0","id":null,"method":"tools/call","params":null}`, `{"jsonrpc":"2.0","id":2,"method":""}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		var out bytes.Buffer
		const ping = "\n" + `{"jsonrpc":"2.0","id":"the last line","method":"ping"}`
		conn := opened(strings.NewReader(input+ping), &out, queue.New(1))
		if err := mcp.NewServer(&mcp.Implementation{Name: "fuzz"}, nil).Run(t.Context(), conn); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(out.String(), `"id":"the last line","result"`) {
			t.Errorf("no answer to the last line: %s", &out)
		}
		for line := range bytes.Lines(out.Bytes()) {
			if !json.Valid(line) {
				t.Errorf("wrote %q", line)
			}
		}
	})
}
