package redact

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
)

// known is the one set of secrets of this process. Each way out of the process
// reads it, so a secret is hidden everywhere once any part has been told of it.
var known struct {
	mu      sync.Mutex
	secrets map[string]bool // true for one that is the bridge's own

	inLogs, inResults atomic.Pointer[Values]
}

// Add makes values secret for the rest of the process's life. Empty ones are ignored.
func Add(secrets ...string) { add(secrets, false) }

// AddOwn is [Add] for a secret that no game needs, and that no child inherits.
func AddOwn(secret string) { add([]string{secret}, true) }

func add(secrets []string, own bool) {
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.secrets == nil {
		known.secrets = map[string]bool{}
	}
	before := len(known.secrets)
	for _, secret := range secrets {
		if secret != "" {
			known.secrets[secret] = known.secrets[secret] || own
		}
	}
	if len(known.secrets) > before {
		all := slices.Collect(maps.Keys(known.secrets))
		known.inLogs.Store(NewValues(all...))
		known.inResults.Store(NewValues(slices.DeleteFunc(all, mayBeCoincidence)...))
	}
}

// InLogs returns every secret.
func InLogs() *Values { return known.inLogs.Load() }

// InResults returns the secrets that cannot turn up in a game's data by chance.
// Hiding a password such as 1234 would change that data, and so give it away.
func InResults() *Values { return known.inResults.Load() }

// mayBeCoincidence is false of text with 16 characters, or with 8 that are
// neither all letters nor all digits.
func mayBeCoincidence(text string) bool {
	length := len([]rune(text))
	plain := strings.TrimFunc(text, unicode.IsLetter) == "" || strings.TrimFunc(text, unicode.IsDigit) == ""
	return length < 8 || length < 16 && plain
}

// ChildEnv returns the environment of a child process: what it inherits, less the
// bridge's own secrets, and then the extra pairs. Values under a secret's name
// become secrets, since the child may print them.
func ChildEnv(inherited, extra []string) []string {
	var env []string
	for _, pair := range inherited {
		name, value, _ := strings.Cut(pair, "=")
		value = strings.TrimSpace(value)
		if isOwn(name, value) {
			continue
		}
		if IsSecret(name) && !mayBeCoincidence(value) {
			Add(value)
		}
		env = append(env, pair)
	}
	for _, pair := range extra {
		if name, value, _ := strings.Cut(pair, "="); IsSecret(name) {
			Add(value)
		}
	}
	return append(env, extra...)
}

// isOwn reports whether a variable holds a secret of the bridge's own. The game's
// password is the game's to read, even if it is the same.
func isOwn(name, value string) bool {
	if name == "GAMEBRIDGE_TOKEN" || name == "GAMEBRIDGE_LLM_KEY" {
		return true
	}
	known.mu.Lock()
	defer known.mu.Unlock()
	return known.secrets[value] && !mayBeCoincidence(value) && !strings.HasPrefix(name, "GAMEBRIDGE_GAME_")
}
