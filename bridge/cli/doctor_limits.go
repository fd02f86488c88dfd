package cli

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/clients"
)

// checkTools warns of limits that some version of a known client has had.
func (p *program) checkTools(tools []bridge.Tool) {
	warn := func(format string, args ...any) { p.report("warn", "tools", fmt.Sprintf(format, args...)) }
	if p.flags.compact {
		tools = slices.DeleteFunc(tools, func(t bridge.Tool) bool { return !t.Pinned })
	}
	var crowded clients.Client
	for _, c := range clients.Known {
		if c.MaxTools < len(tools) && c.MaxTools > crowded.MaxTools {
			crowded = c
		}
	}
	switch {
	case len(tools) == 0:
		warn("none is on offer; check --tools and --read-only")
	case crowded.MaxTools > 0:
		warn("%d tools are more than the %d that some versions of %s use; use --compact, "+
			"or offer fewer with --tools or --read-only", len(tools), crowded.MaxTools, crowded.Title)
	default:
		p.report("ok", "tools", fmt.Sprintf("%d on offer", len(tools)))
	}
	for _, c := range clients.Known {
		if c.MaxProse > 0 && utf8.RuneCountInString(p.app.Instructions) > c.MaxProse {
			warn("%s cuts the instructions at %d characters; shorten them", c.Title, c.MaxProse)
		}
		for _, tool := range tools {
			if c.MaxName > 0 && len(p.app.Name)+len(tool.Name) > c.MaxName {
				warn("%s: %s allows %d characters for the server's and the tool's names together; shorten one",
					tool.Name, c.Title, c.MaxName)
			}
			if c.MaxProse > 0 && utf8.RuneCountInString(tool.Description) > c.MaxProse {
				warn("%s: %s cuts a description at %d characters; shorten it", tool.Name, c.Title, c.MaxProse)
			}
		}
	}
}
