package host

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Host runs a pipeline's plugins. Close it to end them.
type Host struct {
	processes []*process
	owners    map[[2]string]*process // by kind and type
}

// Close ends every plugin.
func (h *Host) Close() {
	for _, p := range h.processes {
		p.stop()
	}
}

// Start starts a plugin, and returns the registry with the blocks that it adds.
func (h *Host) Start(registry contract.Registry, name, dir string, settings contract.Executable) (_ contract.Registry, checksum string, err error) {
	path := disk.Resolve(dir, settings.Path)
	if checksum, err = checksumOf(path); err != nil {
		return nil, "", blame.Invalid("path", "cannot be read: %v; build the plugin first", err)
	}
	if settings.Checksum != "" && !strings.EqualFold(settings.Checksum, checksum) {
		return nil, "", blame.Invalid("checksum", "is not that of %s, which is %s", settings.Path, checksum)
	}
	p := &process{name: name, timeout: time.Duration(settings.Timeout * float64(time.Second))}
	h.processes = append(h.processes, p)
	blocks, err := p.start(path)
	if err != nil {
		return nil, "", err
	}
	registry = slices.Clone(registry)
	if h.owners == nil {
		h.owners = map[[2]string]*process{}
		for i, d := range registry {
			registry[i] = h.routed(d)
		}
	}
	for _, b := range blocks {
		if known := registry.Find(b.Kind, b.Type); known == nil || b.Hides && !known.Hides {
			h.owners[[2]string{b.Kind, b.Type}] = p
			registry = registry.Plus(h.routed(p.declare(b, registry)))
		}
	}
	return registry, checksum, nil
}

// declare makes the host's stand-in for one of a plugin's blocks.
func (p *process) declare(b Block, registry contract.Registry) *contract.Declaration {
	products := registry.Products()
	d := &contract.Declaration{Kind: b.Kind, Type: b.Type, Help: b.Help, Pure: b.Pure, Arguments: restoreFields(b.Arguments, products), Results: restoreFields(b.Results, products)}
	d.Bind = func(tree map[string]any) (any, error) {
		reply, err := p.bind(d, "", tree)
		return bound{p, d, tree, reply.Carried}, err
	}
	if b.Kind == "model" {
		d.Restore = func(tree any) (any, error) {
			arguments, _ := tree.(map[string]any)
			return &model.Definition{Type: b.Type, Arguments: spec.Foreign(arguments)}, nil
		}
	}
	return d
}

// bound is the arguments of a plugin's block, which only the plugin can read.
type bound struct {
	process     *process
	declaration *contract.Declaration
	arguments   map[string]any
	carried     bool
}

// Reads implements [contract.Reader].
func (b bound) Reads(dir string) ([]disk.File, error) {
	reply, err := b.process.bind(b.declaration, dir, b.arguments)
	return reply.Files, err
}

// Writes implements [contract.Writer].
func (b bound) Writes(dir string) string {
	reply, _ := b.process.bind(b.declaration, dir, b.arguments) // Reads has reported any error.
	return reply.Path
}

// ReadsCarried implements [contract.CarriedReader].
func (b bound) ReadsCarried() bool { return b.carried }

// routed makes a block run in the plugin that its type, or a model among its arguments, comes from.
func (h *Host) routed(d *contract.Declaration) *contract.Declaration {
	routed := *d
	routed.Run = func(ctx context.Context, run *contract.Run, arguments map[string]any) (any, error) {
		owners := map[string]*process{}
		for _, block := range append(blocksIn(arguments), [2]string{d.Kind, d.Type}) {
			if p := h.owners[block]; p != nil {
				owners[p.name] = p
			}
		}
		names := slices.Sorted(maps.Keys(owners))
		switch len(names) {
		case 0:
			return d.Run(ctx, run, arguments)
		case 1:
			return owners[names[0]].run(ctx, d, run, arguments)
		}
		return nil, fmt.Errorf("one stage cannot use the plugins %s together; build their blocks into one executable", blame.Some(names))
	}
	return &routed
}

// blocksIn lists the models and replayed transforms that a tree's products need.
func blocksIn(tree any) (blocks [][2]string) {
	for _, d := range trees.Leaves[*model.Definition](tree) {
		blocks = append(append(blocks, [2]string{"model", d.Type}), blocksIn([]any{trees.Of(d.Arguments), trees.Of(d.Initialization.From)})...)
	}
	for _, t := range trees.Leaves[*model.Trained](tree) {
		blocks = append(blocks, blocksIn(t.Definition)...)
		for _, step := range t.Lineage {
			blocks = append(blocks, [2]string{"transform", step.Type})
		}
	}
	return blocks
}
