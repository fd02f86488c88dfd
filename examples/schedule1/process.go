package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/gamebridge/gamebridge/bridge"
)

type processReport struct {
	Running   bool             `json:"running"`
	Count     int              `json:"process_count"`
	Processes []map[string]any `json:"processes"`
	Note      string           `json:"note,omitempty"`
}

// findProcesses returns the living processes, other than this one, whose whole
// name is the given one in any letter case.
func findProcesses(ctx context.Context, name string) ([]*process.Process, error) {
	all, err := process.ProcessesWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing processes: %w", err)
	}
	return slices.DeleteFunc(all, func(p *process.Process) bool {
		got, err := p.NameWithContext(ctx)
		if err != nil || !strings.EqualFold(got, name) || int(p.Pid) == os.Getpid() {
			return true
		}
		status, _ := p.StatusWithContext(ctx) // Windows has none, and no zombies
		return slices.Contains(status, process.Zombie)
	}), nil
}

func (l *launcher) info(ctx context.Context, _ none) (processReport, error) {
	report := processReport{Processes: []map[string]any{}}
	if l.standIn {
		report.Note = errStandIn.Error()
		return report, nil
	}
	found, err := findProcesses(ctx, l.executable)
	for _, p := range found {
		info := map[string]any{"pid": p.Pid} // and as much more as the system lets us read
		if t, err := p.TimesWithContext(ctx); err == nil {
			info["cpu_time"] = math.Round((t.User+t.System)*100) / 100
		}
		if m, err := p.MemoryInfoWithContext(ctx); err == nil {
			info["memory_mb"] = math.Round(float64(m.RSS)/(1<<20)*100) / 100
		}
		if ms, err := p.CreateTimeWithContext(ctx); err == nil {
			info["start_time"] = time.UnixMilli(ms)
		}
		report.Processes = append(report.Processes, info)
	}
	report.Running, report.Count = len(found) > 0, len(found)
	return report, err
}

func (l *launcher) close(ctx context.Context, _ none) (string, error) {
	if l.standIn {
		return "", errStandIn
	}
	found, err := findProcesses(ctx, l.executable)
	if err != nil {
		return "", err
	}
	if len(found) == 0 {
		return "The game is not running.", nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ours != nil {
		_, _ = l.ours.Stop(ctx, l.game) // it is asked first; what the user or Steam started is left to us
	}
	var pids []int32
	for _, p := range found {
		pids = append(pids, p.Pid)
		if running, _ := p.IsRunningWithContext(ctx); !running {
			continue
		}
		if err := p.KillWithContext(ctx); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return "", fmt.Errorf("cannot end process %d: %w; close the game yourself", p.Pid, err)
		}
	}
	err = bridge.Poll(ctx, func(ctx context.Context) (bool, error) {
		left, err := findProcesses(ctx, l.executable)
		return len(left) == 0, err
	})
	if err != nil {
		return "", fmt.Errorf("processes %v were killed, but the game is still running: %w", pids, err)
	}
	return fmt.Sprintf("Closed the game: processes %v have ended.", pids), nil
}
