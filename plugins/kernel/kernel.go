// Package kernel owns baum's vector arithmetic.
//
// Kernels work on tiles: matrices with a column for each observation and a row for each feature, component or state.
// Vector lanes run along the columns, so no size of model is a special case. Every kernel has an AVX-512, an AVX2,
// a NEON and a portable version, which add in the same order and so give the same bits.
package kernel

import (
	"fmt"
	"os"
	"strings"
)

//go:generate go run -C generator . -out ../vector_amd64.s

const (
	// Lanes divides the column count of every tile.
	Lanes = 32
	// TileWidth is the most columns that a tile has.
	TileWidth = 256
	// BlockRows counts the rows of the output block that Product, Distances and Gram keep in registers.
	BlockRows = 6

	scaledRows = 8 // of Moments'
)

// A set is one implementation of every kernel. The exported functions check the sizes that these trust.
type set int

const (
	portable set = iota
	avx2
	avx512
	neon
)

func (s set) String() string { return [...]string{"portable", "avx2", "avx512", "neon"}[s] }

// sets holds what this processor can run, fastest first.
var (
	sets   = append(vectorSets(), portable)
	active = sets[0]
)

// Names lists the kernel sets that this processor can run, fastest first.
func Names() []string {
	names := make([]string, len(sets))
	for i, s := range sets {
		names[i] = s.String()
	}
	return names
}

// Active names the kernel set in use.
func Active() string { return active.String() }

// Use picks a kernel set. No kernel may be running.
func Use(name string) error {
	for _, s := range sets {
		if s.String() == name {
			active = s
			return nil
		}
	}
	return fmt.Errorf("this processor has no %q kernels; it has %s", name, strings.Join(Names(), ", "))
}

// UseEnvironment picks the kernel set that BAUM_KERNEL names, if it names one.
func UseEnvironment() error {
	name := os.Getenv("BAUM_KERNEL")
	if name == "" {
		return nil
	}
	if err := Use(name); err != nil {
		return fmt.Errorf("BAUM_KERNEL: %w", err)
	}
	return nil
}
