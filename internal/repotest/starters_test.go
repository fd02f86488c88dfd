package repotest

import (
	"go/format"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// published is where a link finds this repository's files from anywhere.
const published = "https://" + module + "blob/HEAD/"

func TestACopiedStarterWorksOutsideTheRepository(t *testing.T) {
	for example, call := range map[string]string{
		"gabp": "", "godot": "", "modpc": "", "neuro": "", "openttd": "",
		"schedule1": "s1_list_npcs",
		"unity":     "get_state --store-dir store --ai-logger off",
	} {
		// A module's name may sort before the library's imports, or after them.
		for _, name := range []string{"arena", "zoo"} {
			t.Run(example+" as "+name, func(t *testing.T) {
				dir := copyStarter(t, example, name)
				checkCopiedLinks(t, dir)
				if name == "zoo" && call != "" && !testing.Short() {
					runCopy(t, dir, name, call)
				}
			})
		}
	}
}

// copyStarter copies an example as the tutorial says, and checks that gofmt would leave the copy alone.
func copyStarter(t *testing.T, example, name string) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(root, "examples", example))); err != nil {
		t.Fatal(err)
	}
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		source := strings.ReplaceAll(read(t, path), module+"examples/"+example+"/sim", name+"/sim")
		if formatted, err := format.Source([]byte(source)); err != nil || string(formatted) != source {
			t.Errorf("%s fails gofmt (%v); give the import of sim a group of its own", path, err)
		}
		return os.WriteFile(path, []byte(source), 0o600)
	})
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func checkCopiedLinks(t *testing.T, dir string) {
	page := read(t, filepath.Join(dir, "README.md"))
	if strings.Contains(page, "./examples/") {
		t.Error("the README has a command that works only in the repository")
	}
	for _, link := range hyperlink.FindAllStringSubmatch(code.ReplaceAllString(page, ""), -1) {
		path, anchor, _ := strings.Cut(link[1], "#")
		target := filepath.Join(dir, path)
		switch inRepository, ours := strings.CutPrefix(path, published); {
		case ours:
			target = filepath.Join(root, inRepository)
		case strings.Contains(path, "://"):
			continue
		case path == "":
			target = filepath.Join(dir, "README.md")
		case !filepath.IsLocal(path):
			t.Errorf("%s leaves the copy; begin it with %s", link[1], published)
			continue
		}
		if _, err := os.Stat(target); err != nil || anchor != "" && !hasHeading(read(t, target), anchor) {
			t.Errorf("%s leads nowhere", link[1])
		}
	}
}

// runCopy takes the library from this tree through a workspace, since go mod tidy would need the network.
func runCopy(t *testing.T, dir, name, call string) {
	library, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	run := strings.Fields("run . --sim --log-file log call " + call)
	for _, args := range [][]string{{"mod", "init", name}, {"work", "init", ".", library}, {"vet", "./..."}, run} {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", args, err, out)
		}
	}
}
