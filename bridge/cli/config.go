package cli

import (
	"context"
	"strings"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/internal/serverlist"
)

func (p *program) config(ctx context.Context, b *bridge.Bridge, _ Env, args []string) error {
	c, e, err := p.entryFor(ctx, b, args)
	if err != nil {
		return err
	}
	if p.lacksPort() {
		p.say("This game has no usual port, so the bridge will not start without one. " +
			"Run config again with --game-port.")
	}
	if len(e.exposed) > 0 {
		p.say("The entry holds the value of %s, so do not share the file. %s",
			strings.Join(e.exposed, " and "), useVariables)
	}
	if c.desktop {
		p.say("Add this to %s (Settings, Developer, Edit Config):", c.file)
	} else {
		p.say("Add this to %s in your project:", c.file)
	}
	return p.print(c.text(p.app.Name, e))
}

const useVariables = "Give a secret in its variable, such as " + tokenVariable +
	" for --token, and the entry holds only that name."

// text returns a file for the client that holds e alone.
func (c client) text(name string, e entry) string {
	text, _ := c.put("", name, e) // an empty file takes any entry
	return text
}

func (c client) put(file, name string, e entry) (string, error) {
	members, _ := jsonx.Marshal(c.shape(c, e)) // they are only strings and numbers
	if strings.HasSuffix(c.file, ".toml") {
		return serverlist.PutTOML(file, c.key, name, members)
	}
	return serverlist.PutJSON(file, c.key, name, members)
}
