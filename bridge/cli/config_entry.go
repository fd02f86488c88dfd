package cli

import (
	"cmp"
	"context"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// An entry is how a client reaches this program: by a command, or at a URL.
// Arguments stay a list, so that no shell's quoting comes into it.
type entry struct {
	command       string
	args, secrets []string // the secrets are names of variables

	url, token, tokenVariable string

	timeout time.Duration // zero if the client waits long enough by itself
	exposed []string      // the flags whose secret values it holds
}

// entryFor returns the client that args names and its entry, and gives advice on it.
func (p *program) entryFor(ctx context.Context, b *bridge.Bridge, args []string) (c client, e entry, err error) {
	c, ok := clientNamed(strings.Join(args, " "))
	switch {
	case !ok:
		err = usageError("%s needs one of %s", p.command, clientNames)
	case p.flags.transport == "http" && !c.desktop:
		e, err = p.httpEntry()
	default:
		e, err = p.stdioEntry(c)
	}
	for _, name := range append(e.secrets, e.tokenVariable) {
		if strings.ContainsAny(os.Getenv(name), c.mangles) {
			p.say("This client would change the %s in the value of %s. Use a secret without one, or give it in a file.",
				c.mangles, name)
		}
	}
	if need := p.clientTimeout(ctx, b); need > c.waits {
		e.timeout = need
	}
	return c, e, err
}

// clientTimeout is how long a client must wait so that the bridge's own deadline comes
// first, and the model hears what became of the call.
func (p *program) clientTimeout(ctx context.Context, b *bridge.Bridge) time.Duration {
	const margin, openEnded = 10 * time.Second, 10 * time.Minute
	// A closed bridge lists its tools without dialling the game.
	_ = b.Close() // cleanUp gets the same error
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	need := time.Duration(p.flags.timeout) + margin
	for _, tool := range b.Tools(ctx) {
		input, _ := jsonx.Marshal(tool.Input)
		if tool.Timeout >= 24*time.Hour || jsonx.Get(jsonx.Parse(input),
			"properties."+cmp.Or(tool.TimeoutArgument, "timeout")).Exists() {
			need = max(need, openEnded) // each call chooses its own deadline
		}
		if tool.Timeout < 24*time.Hour {
			need = max(need, tool.Timeout+margin)
		}
	}
	return need
}

func (p *program) httpEntry() (entry, error) {
	f := &p.flags
	if _, err := f.httpAddr(); err != nil {
		return entry{}, err
	}
	if f.httpPort == "0" {
		return entry{}, usageError("a client needs a fixed --http-port, not 0")
	}
	host := f.httpHost
	if ip, _ := netip.ParseAddr(strings.Trim(host, "[]")); host == "" || ip.IsUnspecified() {
		host = "127.0.0.1"
	}
	e := entry{url: "http://" + joinHostPort(host, f.httpPort) + "/mcp"}
	holders := variables(func(name, value string) bool {
		return value == f.token && (name == tokenVariable || !f.isGiven("token"))
	})
	switch {
	case slices.Contains(holders, tokenVariable):
		e.tokenVariable = tokenVariable
	case len(holders) > 0:
		e.tokenVariable = holders[0]
	case f.token != "":
		e.token, e.exposed = f.token, []string{"--token"}
	}
	if e.tokenVariable != "" {
		p.say("Set %s for the client too.", e.tokenVariable)
	}
	p.say("Start %s yourself, with the same flags, before the client.", p.app.Program)
	return e, nil
}

func (p *program) stdioEntry(c client) (e entry, err error) {
	e.command, err = os.Executable()
	if err != nil {
		return e, err
	}
	if strings.Contains(e.command, "go-build") {
		p.say("This binary comes from go run and will not last. Use go build or go install, and run %s again.",
			p.command)
	}
	e.args, e.secrets, e.exposed = p.flags.carry(p.app.Variables)
	if p.app.HTTP != "" || p.flags.transport == "http" && !p.flags.isGiven("transport") {
		e.args = slices.Insert(e.args, 0, "--transport=stdio")
	}
	if names := strings.Join(e.secrets, " and "); names != "" && c.desktop {
		p.say(`This client passes no variables on. Give the entry an "env" object with the value of %s.`, names)
	} else if names != "" {
		p.say("Set %s for the client too.", names)
	}
	for _, mark := range c.expands {
		if strings.Contains(e.command+" "+strings.Join(e.args, " "), mark) {
			p.say("The client will take %s... in this entry for a variable. If it is not one, use a name without it.",
				mark)
		}
	}
	return e, nil
}
