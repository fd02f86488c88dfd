package repotest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// lastRelease is the commit whose programs must still build.
const lastRelease = "b8ab35d"

func TestTheLastReleasesProgramsStillBuild(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds programs")
	}
	dir := t.TempDir()
	run := func(in string, command ...string) error {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir, cmd.Stderr = in, t.Output()
		return cmd.Run()
	}
	programs := []string{"./examples/minimal", "./examples/modpc", "./internal/tutorial"}
	archive := filepath.Join(dir, "released.tar")
	if err := run(root, append([]string{"git", "archive", "-o", archive, lastRelease}, programs...)...); err != nil {
		if os.Getenv("CI") == "" {
			t.Skip("it needs git and a full clone:", err)
		}
		t.Fatal(err)
	}
	// A module of its own, which takes the library from this tree.
	library, _ := filepath.Abs(root)
	for _, command := range [][]string{
		{"tar", "-xf", archive},
		{"go", "mod", "init", "released"},
		{"go", "work", "init", ".", library},
		append([]string{"go", "vet"}, programs...),
	} {
		if err := run(dir, command...); err != nil {
			t.Fatal(command, err)
		}
	}
}
