// Bench measures the Schedule I bridge beside its rivals. Run it in this folder.
//
// Each is a whole process, driven over stdio one call at a time and then by many
// clients over HTTP, in interleaved rounds against the same instant game. A
// figure is the median over the rounds.
package main

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"log"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The measures, in the order of the table.
const (
	startUp = iota
	small
	mib
	tenMiB
	idle
	peak
	overHTTP
	manyOverHTTP
	measures
)

var decimals = [measures]int{startUp: 1, mib: 1, idle: 1, peak: 1}

type rival struct {
	name    string
	command []string
	many    []string // the command for many calls in flight
	rounds  [measures][]float64
}

func main() {
	rounds := flag.Int("rounds", 11, "rounds over stdio for each program")
	httpRounds := flag.Int("http-rounds", 9, "rounds of a second over HTTP for each program")
	calls := flag.Int("calls", 2000, "small calls in a round")
	beGame := flag.Bool("game", false, "be the game, as the benchmark has this program do")
	flag.Parse()
	if *beGame {
		runGame()
		return
	}
	dir := must(os.MkdirTemp("", "bench"))
	defer os.RemoveAll(dir)
	game := start(bufio.NewReader(nil), must(os.Executable()), "-game")
	defer game.stop()
	addr := strings.TrimSpace(must(game.out.ReadString('\n')))
	_, port, _ := net.SplitHostPort(addr)

	ours := &rival{name: "gamebridge", command: []string{build(dir, "../../examples/schedule1"), "--game-port", port, "--max-result-bytes", "0"}}
	stock := &rival{name: "go-sdk", command: []string{build(dir, "stock"), addr}}
	mcpgo := &rival{name: "mcp-go", command: []string{build(dir, "mcpgo"), addr}}
	floor := &rival{name: "floor", command: []string{build(dir, "floor"), addr}}
	ours.many = []string{build(dir, "../benchbridge"), "--game-port", port}
	stock.many, mcpgo.many = stock.command, mcpgo.command
	rivals := []*rival{ours, stock, mcpgo, floor}

	buffer, want := bufio.NewReaderSize(nil, 32<<20), results()
	for round := range *rounds {
		for i := range rivals {
			rivals[(round+i)%len(rivals)].measure(buffer, want, *calls)
		}
	}
	for round := range *httpRounds {
		for i := range rivals[:3] { // the floor has no HTTP
			r := rivals[(round+i)%3]
			r.note(overHTTP, callsPerSecond(r.command, "one", want["small"], time.Second))
			r.note(manyOverHTTP, callsPerSecond(r.many, "many", want["small"], time.Second))
		}
	}

	fmt.Println("| Program | Start, ms | Small call, µs | 1 MiB, ms | 10 MiB, ms | Idle, MiB | Peak, MiB | HTTP calls a second, one in flight | The same, many in flight |")
	fmt.Println("|---" + strings.Repeat("|--:", measures) + "|")
	for _, r := range rivals {
		printRow(r.name, func(m int) (float64, int) { return r.figure(m), decimals[m] })
	}
	for _, r := range rivals[1:] {
		printRow(ours.name+" ÷ "+r.name, func(m int) (float64, int) { return ours.figure(m) / r.figure(m), 2 })
	}
}

// printRow prints a row of a Markdown table, with a dash for what was not measured.
func printRow(name string, cell func(measure int) (value float64, decimals int)) {
	fmt.Print("| ", name)
	for m := range measures {
		if value, decimals := cell(m); math.IsNaN(value) {
			fmt.Print(" | -")
		} else {
			fmt.Printf(" | %.*f", decimals, value)
		}
	}
	fmt.Println(" |")
}

func (r *rival) note(measure int, value float64) {
	r.rounds[measure] = append(r.rounds[measure], value)
}

func (r *rival) measure(buffer *bufio.Reader, want map[string][]byte, calls int) {
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	began := time.Now()
	p := start(buffer, r.command...)
	defer p.stop()
	p.listTools()
	r.note(startUp, ms(time.Since(began)))
	r.note(idle, p.memory("VmRSS"))
	r.note(small, 1000*ms(p.call("small", want["small"], calls)))
	r.note(mib, ms(p.call("1MiB", want["1MiB"], 20)))
	r.note(peak, p.memory("VmHWM"))
	r.note(tenMiB, ms(p.call("10MiB", want["10MiB"], 3)))
}

// figure is rounded as it is printed, so that a reader can check the ratios.
func (r *rival) figure(measure int) float64 {
	if len(r.rounds[measure]) == 0 {
		return math.NaN()
	}
	scale := math.Pow10(decimals[measure])
	return math.Round(median(r.rounds[measure])*scale) / scale
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// build compiles the package in a folder, within that folder's module.
func build(dir, folder string) string {
	program := filepath.Join(dir, filepath.Base(folder)+".exe")
	cmd := exec.Command("go", "build", "-C", folder, "-o", program, ".")
	cmd.Stderr = os.Stderr
	check(cmd.Run())
	return program
}

func check(err error) {
	if err != nil {
		log.Panic(err) // a panic stops the children on its way out
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
