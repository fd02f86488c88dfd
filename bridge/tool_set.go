package bridge

import (
	"errors"
	"fmt"
)

// A ToolSet is a group of tools that is replaced as a whole while the bridge
// serves, such as those of a file or those that a game pushes.
type ToolSet struct {
	bridge *Bridge
	filled bool
}

// A RawTool is a tool and its handler, as [AddRaw] takes them.
type RawTool struct {
	Tool
	// Handler runs its calls. [Game.Forwarder] makes one that passes them on.
	Handler Handler
	// Game, if set, is the game to which Handler passes each call at once. As with
	// [Forward], calls from one stream then reach it in the order read, and the tool
	// has a TimeoutMargin. Handler must then return when its context ends.
	Game *Game
}

// NewToolSet returns an empty set of tools.
func (b *Bridge) NewToolSet() *ToolSet {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unfilled++
	return &ToolSet{bridge: b}
}

// Replace makes tools the content of the set, and tells clients if they would see
// a difference. Calls in flight finish as they began. If any tool is invalid, or
// has the name of one outside the set, nothing changes and the error names each.
// It may be called concurrently.
func (s *ToolSet) Replace(tools []RawTool) error {
	var entries []*entry
	var errs []error
	for _, tool := range tools {
		e, err := s.bridge.newEntry(tool)
		entries = append(entries, e)
		if err != nil {
			errs = append(errs, fmt.Errorf("tool %q: %w", tool.Name, err))
		}
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	s.bridge.mu.Lock()
	defer s.bridge.mu.Unlock()
	seen := map[string]bool{}
	for _, e := range entries {
		if seen[e.Name] || !s.mayUse(e.Name) {
			errs = append(errs, fmt.Errorf("tool %q: %w", e.Name, errNameTaken))
		}
		seen[e.Name] = true
	}
	if len(errs) == 0 {
		s.swap(entries)
	}
	return errors.Join(errs...)
}

// mayUse reports whether a name is free, or the set's own. The caller holds the
// bridge's lock, as for swap.
func (s *ToolSet) mayUse(name string) bool {
	e := s.bridge.tools[name]
	return e == nil || e.set == s || e.builtIn
}

func (s *ToolSet) swap(entries []*entry) {
	b, kept := s.bridge, map[string]bool{}
	if len(entries) > 0 && !s.filled {
		s.filled = true
		b.unfilled--
	}
	for _, e := range entries {
		e.set, kept[e.Name] = s, true
		b.put(e)
	}
	for name, e := range b.tools {
		switch {
		case e.set != s || kept[name]:
		case b.builtIns[name] != nil:
			b.put(b.builtIns[name])
		default:
			delete(b.tools, name)
			b.publish(name)
		}
	}
}
