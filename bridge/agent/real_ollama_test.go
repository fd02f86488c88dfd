//go:build ollama

package agent_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gamebridge/gamebridge/bridge/agent"
	"github.com/gamebridge/gamebridge/internal/check"
)

func TestARealOllama(t *testing.T) {
	dir, port := modelFolder(t), freePort(t)
	ollama := func(args ...string) *exec.Cmd {
		cmd := exec.Command("ollama", args...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "HOME="+dir, "USERPROFILE="+dir, "OLLAMA_MODELS="+filepath.Join(dir, "models"),
			"OLLAMA_HOST=127.0.0.1:"+port, "OLLAMA_CONTEXT_LENGTH=8192", "OLLAMA_NO_CLOUD=1")
		return cmd
	}
	url := startServer(t, ollama("serve"), port)
	if err := os.WriteFile(filepath.Join(dir, "Modelfile"), []byte("FROM ./tiny.gguf\nPARAMETER num_thread 1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := ollama("create", "tiny").CombinedOutput(); err != nil {
		t.Fatalf("ollama create: %v\n%s", err, out)
	}

	for _, api := range []agent.API{agent.Ollama, agent.OpenAI} {
		t.Run(string(api), func(t *testing.T) { testRealServer(t, &agent.Server{URL: url, API: api, Model: "tiny"}) })
	}
	_, err := (&agent.Server{URL: url, API: agent.Ollama, Model: "absent"}).Complete(t.Context(), hello)
	check.Says(t, err, "not found", "the model's name")
	_, err = (&agent.Server{URL: url}).Complete(t.Context(), hello)
	check.Says(t, err, "HTTP 404", "choice of API")
}
