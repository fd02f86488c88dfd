package declare

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/gamebridge/gamebridge/bridge/cli"
	"github.com/gamebridge/gamebridge/transport"
)

// An addressKind is what the key address holds for a transport.
type addressKind int

const (
	noAddress addressKind = iota
	hostAndPort
	webAddress
	filePath
	plainName
)

func (g *game) resolve(path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "@") { // an abstract Unix socket
		return path
	}
	return filepath.Join(g.folder, path)
}

// checkTransport has the transport check its own settings.
func (g *game) checkTransport(d *decoder) {
	kind, addr := transports[g.Transport], g.Address
	// These stand for what the user must give with a flag.
	if kind.address == hostAndPort && strings.HasSuffix(addr, ":") {
		addr += "1"
	} else if kind.address == filePath || kind.address == plainName {
		addr = cmp.Or(addr, "name")
	}
	if g.Launch != nil {
		addr = portZero.ReplaceAllString(addr, "$1:1$2")
	}
	g = g.withPassword("password") // Setup checks again with the real one
	var t any = g.http(addr)
	if kind.open != nil {
		t = kind.open(g, addr, nil)
	} else if !strings.HasPrefix(g.Protocol, "json") {
		d.fail(g.at("protocol"), "the protocol %s needs a connection, which http lacks; use another transport",
			g.Protocol)
	}
	if kind.address != noAddress && addr == "" {
		d.fail(g.at("address"), "the transport %s needs an address", g.Transport)
	} else if c, ok := t.(transport.Checker); ok && c.Err() != nil {
		d.fail(g.at("address"), "%v", c.Err())
	}
	if u, err := url.Parse(addr); kind.address == webAddress && err == nil && u.User != nil &&
		!variable.MatchString(g.at("address").Value) {
		d.fail(g.at("address"), "the address has a login, which a bridge file must not hold; name a variable, "+
			"like ${GAMEBRIDGE_GAME_PASSWORD}")
	}
}

// hostPort returns the part of the address that --game-host and --game-port change.
func (g *game) hostPort() string {
	switch transports[g.Transport].address {
	case hostAndPort:
		return g.Address
	case webAddress:
		u, _ := url.Parse(g.Address) // checkTransport has parsed it
		if u.Scheme == "https" || u.Scheme == "wss" {
			return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443"))
		}
		return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80"))
	}
	return ""
}

// addresses returns the address of each game by name, as the flags have changed it.
func (g *game) addresses(env cli.Env) (map[string]string, error) {
	addrs := maps.Clone(env.Games)
	if len(addrs) == 0 {
		addrs = map[string]string{"game": env.Addr}
	}
	for name, addr := range addrs {
		switch kind := transports[g.Transport].address; {
		case kind == noAddress && addr != "":
			return nil, fmt.Errorf("%w: the transport %s has no address, so leave out --game-addr",
				cli.ErrUsage, g.Transport)
		case kind != noAddress && addr == "" && g.Address == "" && !env.Replay:
			return nil, fmt.Errorf("%w: the transport %s needs an address; give --game-addr", cli.ErrUsage, g.Transport)
		case kind == filePath && addr == "":
			addrs[name] = g.resolve(g.Address)
		case addr == "" || addr == g.hostPort():
			addrs[name] = g.Address
		case kind == webAddress && !strings.Contains(addr, "://"):
			u, _ := url.Parse(g.Address)
			u.Host = addr
			addrs[name] = u.String()
		}
	}
	return addrs, nil
}
