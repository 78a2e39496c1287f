package disk

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
)

// A Guard keeps a command's outputs off its inputs, and off each other. It goes by what a file is, not by its name, so
// no link or spelling gets past it. The zero value is ready, and safe for concurrent use.
type Guard struct {
	mutex   sync.Mutex
	inputs  []claim
	known   map[string]bool // the inputs' paths
	outputs []claim
}

// A claim is one use of a file.
type claim struct {
	path, use   string
	destination string      // of a file that is yet to be
	info        fs.FileInfo // of one that is
}

func newClaim(path, use string) claim {
	info, err := os.Stat(path)
	if err != nil { // A write still reaches a file by way of "missing/../file" or "file/".
		info, err = os.Stat(destination(path))
	}
	if err != nil {
		return claim{path: path, use: use, destination: destination(path)}
	}
	return claim{path: path, use: use, info: info}
}

func (c claim) meets(other claim) bool {
	if c.info != nil && other.info != nil {
		return os.SameFile(c.info, other.info)
	}
	return c.destination != "" && c.destination == other.destination
}

// Reads notes an input. Its use reads on from "which", as in "source.rows reads".
func (g *Guard) Reads(path, use string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.known[path] {
		return
	}
	if g.known == nil {
		g.known = map[string]bool{}
	}
	g.known[path] = true
	g.inputs = append(g.inputs, newClaim(path, use))
}

// ReadsStream notes the file that a stream comes from, if it does.
func (g *Guard) ReadsStream(stream io.Reader, name, use string) {
	file, ok := stream.(fs.File)
	if !ok {
		return
	}
	if info, err := file.Stat(); err == nil {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		g.inputs = append(g.inputs, claim{path: name, use: use, info: info})
	}
}

// Writes notes an output, or says what it would replace. It may be asked again, once more inputs are known.
func (g *Guard) Writes(path, use string) error {
	c := newClaim(path, use)
	if c.info != nil && !c.info.Mode().IsRegular() {
		return nil // A pipe or a device holds nothing that could be lost.
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, input := range g.inputs {
		if c.meets(input) {
			return input.wouldBeReplaced()
		}
	}
	if standardStream(path) != nil {
		return nil
	}
	c.destination = destination(path) // Writing it gives the file a new identity, but leaves its place.
	for _, output := range g.outputs {
		if output.destination != c.destination {
			continue
		}
		if output.use == use {
			return nil
		}
		return output.wouldBeReplaced()
	}
	g.outputs = append(g.outputs, c)
	return nil
}

// Prints says why nothing may go to standard output: the shell has pointed it at an input.
func (g *Guard) Prints() error {
	info, err := os.Stdout.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil // What cannot be written to harms no file.
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, input := range g.inputs {
		if input.meets(claim{info: info}) {
			return fmt.Errorf("standard output goes to %s, which %s; send it to another file", input.path, input.use)
		}
	}
	return nil
}

func (c claim) wouldBeReplaced() error {
	return fmt.Errorf("would replace %s, which %s; choose another name", c.path, c.use)
}
