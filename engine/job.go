// Package engine owns how a pipeline runs: its graph, the schedule, the cache, the lock file and the trace. It knows
// no model.
package engine

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/engine/host"
	"github.com/baum-pipelines/baum/engine/lock"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/schema"
)

// Options say what to run, and how.
type Options struct {
	Path           string
	Vars, VarFiles []string
	Targets        []string
	Outputs        map[string]string // the files that the command will write, by flag
	Jobs           int               // how many stages may run at once
	Store          cache.Store       // nil for no cache
	// Locked recomputes everything, and compares it with the lock file.
	Locked bool
	// Static says that no stage will run, so variables need no values.
	Static   bool
	Listener Listener

	// Sources stands for the files of the folder at Path.
	Sources map[string][]byte
	// Plugins starts the executables that plugin blocks name. If it is nil, none is started.
	Plugins *host.Host
	// Place returns a registry whose stages run elsewhere. If it is nil, they run here.
	Place func(registry contract.Registry, checksums []string) contract.Registry
}

// A Job is a pipeline that is ready to run.
type Job struct {
	Options
	Pipeline *schema.Pipeline
	Registry contract.Registry

	settings  []schema.Setting
	evaluator *schema.Evaluator
	blocks    []*schema.Block      // that the targets need
	foreseen  map[string]foresight // by address
	guard     disk.Guard
	surveyed  sync.Once
	cache     cache.Cache
	checksums map[string]string // of the plugins
	code      func() (string, error)
}

// Load reads a pipeline, and finds every mistake that can be found without data. The job has its Pipeline even then.
func Load(ctx context.Context, registry contract.Registry, options Options) (*Job, hcl.Diagnostics) {
	j := &Job{Options: options, Pipeline: &schema.Pipeline{}, Registry: registry, cache: cache.Cache{Store: options.Store}, checksums: map[string]string{}}
	j.foreseen = map[string]foresight{}
	if j.Listener == nil {
		j.Listener = deaf{}
	}
	dir := j.Path
	if j.Sources == nil {
		var err error
		if dir, j.Sources, err = schema.Sources(j.Path); err != nil {
			return j, hcl.Diagnostics{schema.Placeless("No pipeline", "%v.", err)}
		}
	}
	var diagnostics, more hcl.Diagnostics
	if j.Pipeline, diagnostics = schema.Parse(dir, j.Sources); diagnostics.HasErrors() {
		return j, diagnostics
	}
	j.settings, diagnostics = j.Pipeline.Settings(j.VarFiles, j.Vars)
	if more = j.startPlugins(); more.HasErrors() {
		return j, append(diagnostics, more...)
	}
	if j.Place != nil {
		j.Registry = j.Place(j.Registry, slices.Collect(maps.Values(j.checksums)))
	}
	diagnostics = append(diagnostics, j.Pipeline.Link(j.Registry)...)
	j.evaluator, more = j.Pipeline.Evaluator(j.settings, !j.Static)
	diagnostics = append(diagnostics, more...)
	j.blocks = j.Pipeline.Blocks
	for _, d := range j.newWalk(validating).run(ctx).Diagnostics {
		diagnostics = append(diagnostics, d.Source)
	}
	j.code = sync.OnceValues(func() (string, error) {
		if j.Store == nil {
			return "", nil // No key will be used.
		}
		return Identify(ctx, j.cache, slices.Collect(maps.Values(j.checksums)))
	})
	return j, tidy(append(diagnostics, j.aim()...))
}

func (j *Job) startPlugins() (diagnostics hcl.Diagnostics) {
	if len(j.Pipeline.Plugins) == 0 {
		return nil
	}
	// A plugin's path may use variables, which must be known before the rest can be linked.
	early, _ := schema.Parse(j.Pipeline.Dir, j.Sources)
	_ = early.Link(j.Registry) // The real link reports the mistakes.
	evaluator, _ := early.Evaluator(j.settings, false)
	for _, b := range j.Pipeline.Plugins {
		var plugin contract.Executable
		if mistakes := evaluator.Constants(b, &plugin); mistakes != nil || j.Plugins == nil {
			diagnostics = append(diagnostics, mistakes...)
			continue
		}
		j.guard.Reads(disk.Resolve(j.Pipeline.Dir, plugin.Path), "is a plugin")
		registry, checksum, err := j.Plugins.Start(j.Registry, b.Name, j.Pipeline.Dir, plugin)
		diagnostics = append(diagnostics, b.Explain("Plugin "+b.Name+" cannot be used", err)...)
		if err == nil {
			j.Registry, j.checksums[b.Name] = registry, checksum
		}
	}
	return diagnostics
}

// aim keeps only the blocks that the targets need.
func (j *Job) aim() (diagnostics hcl.Diagnostics) {
	var targets []*schema.Block
	for _, target := range j.Targets {
		address, _, _ := strings.Cut(target, "[")
		if b := j.Pipeline.Find(address); b != nil {
			targets = append(targets, b)
		} else {
			diagnostics = append(diagnostics, schema.Placeless("Unknown address", "The pipeline has no %s.%s", address, blame.Suggest(address, j.Pipeline.Addresses())))
		}
	}
	if len(j.Targets) > 0 {
		j.blocks = j.Pipeline.Needed(targets)
	}
	return diagnostics
}

// Identify hashes the code that runs stages: this executable, and some plugins.
func Identify(ctx context.Context, c cache.Cache, checksums []string) (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	digest, _, err := c.DigestFiles(ctx, []disk.File{{Path: executable}})
	return trees.Digest(digest, slices.Sorted(slices.Values(checksums))), err
}

// HasSettings reports whether any variable was given a value.
func (j *Job) HasSettings() bool { return len(j.settings) > 0 }

// readLock returns the lock file, or an empty one if there is none.
func (j *Job) readLock() (*lock.File, error) {
	f, err := lock.Read(lock.PathFor(j.Path))
	if err == nil {
		return f, nil
	}
	if errors.Is(err, fs.ErrNotExist) && !j.Locked {
		err = nil
	}
	return &lock.File{}, err
}
