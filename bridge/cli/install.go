package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gamebridge/gamebridge/bridge"
)

const maxClientFile = 1 << 20

// makesEntry reports whether the command only describes a run to a client.
func (p *program) makesEntry() bool {
	return p.command == "config" || p.command == "install"
}

func (p *program) install(ctx context.Context, b *bridge.Bridge, _ Env, args []string) error {
	c, e, err := p.entryFor(ctx, b, args)
	if err != nil {
		return err
	}
	if len(e.exposed) > 0 {
		return usageError("install writes no secret to a file, so it cannot take %s. %s",
			strings.Join(e.exposed, " or "), useVariables)
	}
	file, err := c.locate()
	if err == nil {
		err = p.addEntry(c, e, file)
	}
	if err != nil {
		return errors.Join(p.print(c.text(p.app.Name, e)),
			fmt.Errorf("%s was left alone: %w.\nAdd the entry above to it yourself", file, err))
	}
	p.say("%s", c.next)
	return nil
}

func (c client) locate() (string, error) {
	if !c.desktop {
		return filepath.Abs(c.file)
	}
	// Windows gives a packaged app a private copy, which hides the usual file.
	local := os.Getenv("LOCALAPPDATA")
	if found, _ := fs.Glob(os.DirFS(local), "Packages/Claude_*/LocalCache/Roaming/Claude/"+c.file); len(found) > 0 {
		return filepath.Join(local, found[0]), nil
	}
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "Claude", c.file), err
}

func (p *program) addEntry(c client, e entry, file string) error {
	old, mode, err := readClientFile(file)
	if err != nil {
		return err
	}
	edited, err := c.put(old, p.app.Name, e)
	switch {
	case err != nil:
		return err
	case edited == old:
		return p.print(fmt.Sprintf("%s already has the entry %q.", file, p.app.Name))
	case mode&0o200 == 0:
		return errors.New("it is read-only")
	}
	done := fmt.Sprintf("Wrote the entry %q to %s.", p.app.Name, file)
	if old != "" {
		backup, err := backUp(file, old, mode)
		if err != nil {
			return err
		}
		done += fmt.Sprintf(" The file as it was is %s.", filepath.Base(backup))
	}
	if err := replaceFile(file, edited, mode); err != nil {
		return err
	}
	return p.print(done)
}

// readClientFile takes a missing file for an empty one.
func readClientFile(file string) (string, fs.FileMode, error) {
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
		return "", 0o644, nil
	}
	info, err := os.Stat(file)
	if err != nil {
		return "", 0, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxClientFile {
		return "", 0, fmt.Errorf("it is not a plain file of at most %d MiB", maxClientFile>>20)
	}
	content, err := os.ReadFile(file)
	if err == nil && (!utf8.Valid(content) || slices.Contains(content, 0)) {
		err = errors.New("it is not saved as UTF-8, which the client needs too")
	}
	return string(content), info.Mode().Perm(), err
}

// backUp saves content beside file, under a name that no earlier backup has.
func backUp(file, content string, mode fs.FileMode) (string, error) {
	name := file + ".bak"
	for n := 2; ; n++ {
		if _, err := os.Lstat(name); err != nil {
			return name, replaceFile(name, content, mode)
		}
		name = fmt.Sprintf("%s.bak%d", file, n)
	}
}

// replaceFile writes all of content or none. A symbolic link stays one.
func replaceFile(file, content string, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = io.WriteString(temp, content)
	if err := errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), file)
}
