// Cycles prints llvm-mca's estimates for the NEON kernels' inner loops, with each one's share of the peak rate of
// fused multiply-adds. Of a kernel's loops it takes the one with the most of those. Old versions of LLVM lack the cores.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	kernels = []string{"product", "mahalanobis", "gram", "scaledGram", "distances", "exponential", "softmax", "log", "blend"}
	cores   = []string{"neoverse-n1", "neoverse-v1", "neoverse-v2", "apple-m1"}
)

func main() {
	folder, err := os.MkdirTemp("", "cycles")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	binary := filepath.Join(folder, "kernel.test")
	run("", "env", "GOOS=linux", "GOARCH=arm64", "go", "test", "-C", "..", "-c", "-o", binary)
	report(binary)
}

func report(binary string) {
	fmt.Printf("| Kernel | Multiply-adds | %s |\n| --- |%s\n", strings.Join(cores, " | "), strings.Repeat(" --: |", 1+len(cores)))
	peaks := make([]float64, len(cores))
	fmt.Print("| Peak | per cycle |")
	for i, core := range cores {
		peaks[i] = peak(core)
		fmt.Printf(" %.1f |", peaks[i])
	}
	fmt.Println()
	for _, kernel := range kernels {
		loop := slices.MaxFunc(innerLoops(binary, kernel), func(a, b string) int { return fused(a) - fused(b) })
		fmt.Printf("| `%s` | %d |", kernel, fused(loop))
		for i, core := range cores {
			turn := cycles(core, loop)
			fmt.Printf(" %.1f cycles, %.0f%% |", turn, 100*float64(fused(loop))/turn/peaks[i])
		}
		fmt.Println()
	}
}

func fused(code string) int { return strings.Count(code, "fmla") + strings.Count(code, "fmls") }

// peak is the model's rate for multiply-adds that wait for nothing.
func peak(core string) float64 {
	const count = 24
	var code strings.Builder
	for i := range count {
		fmt.Fprintf(&code, "fmla v%d.2d, v30.2d, v31.2d\n", i)
	}
	return count / cycles(core, code.String())
}

var (
	instruction = regexp.MustCompile(`(?m)^ *([0-9a-f]+):\s+(.*)$`)
	branch      = regexp.MustCompile(`^b\.gt\s+0x([0-9a-f]+)`)
	totalCycles = regexp.MustCompile(`Total Cycles:\s+(\d+)`)
)

// innerLoops returns the code of a kernel's loops that hold no other.
func innerLoops(binary, kernel string) (loops []string) {
	symbol := "github.com/baum-pipelines/baum/plugins/kernel." + kernel + "NEON.abi0"
	var addresses, code []string
	for _, line := range instruction.FindAllStringSubmatch(run("", "llvm-objdump", "--no-show-raw-insn", "--disassemble-symbols="+symbol, binary), -1) {
		addresses = append(addresses, line[1])
		target := branch.FindStringSubmatch(line[2])
		if target == nil {
			code = append(code, line[2])
			continue
		}
		if first := slices.Index(addresses, target[1]); first >= 0 {
			loops = append(loops, "again:\n"+strings.Join(code[first:], "\n")+"\nb.gt again\n")
		}
		addresses, code = nil, nil
	}
	if loops == nil {
		log.Fatalf("%s has no loop in %s", binary, symbol)
	}
	return loops
}

// cycles is the time of one turn of a loop whose data is in the nearest cache.
func cycles(core, loop string) float64 {
	const turns = 200
	summary := run(loop, "llvm-mca", "-mtriple=aarch64", "-mcpu="+core, fmt.Sprint("-iterations=", turns))
	total, err := strconv.ParseFloat(totalCycles.FindStringSubmatch(summary)[1], 64)
	if err != nil {
		log.Fatal(err)
	}
	return total / turns
}

func run(input, program string, arguments ...string) string {
	command := exec.Command(program, arguments...)
	command.Stdin = strings.NewReader(input)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		log.Fatalf("%s: %v", program, err)
	}
	return string(output)
}
