package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/engine/host"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/memory"
)

// pipelineFlags are those of every command that loads a pipeline.
type pipelineFlags struct {
	engine.Options
	cache   string
	noCache bool
	json    bool
	place   Placement
}

func (f *pipelineFlags) addVariables(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.Vars, "var", nil, "set a variable: `name=value`")
	flags.StringArrayVar(&f.VarFiles, "var-file", nil, "set variables from an HCL or JSON `file`")
}

func (f *pipelineFlags) addCache(flags *pflag.FlagSet) {
	flags.StringVar(&f.cache, "cache", "", "the cache's `folder` (default: BAUM_CACHE, or .baum beside the pipeline)")
}

func (f *pipelineFlags) addJSON(flags *pflag.FlagSet) {
	flags.BoolVar(&f.json, "json", false, "print one JSON document")
}

func (f *pipelineFlags) addAll(flags *pflag.FlagSet) {
	f.addVariables(flags)
	f.addCache(flags)
	f.addJSON(flags)
}

func (f *pipelineFlags) addTargets(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.Targets, "target", nil, "take only this `address`, and what it needs")
}

// locate takes the pipeline's path from the arguments, and finds its cache.
func (f *pipelineFlags) locate(paths []string) cache.Dir {
	f.Path = "."
	if len(paths) > 0 {
		f.Path = paths[0]
	}
	dir := f.Path
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	folder := cache.Dir(cmp.Or(f.cache, os.Getenv("BAUM_CACHE"), filepath.Join(dir, ".baum")))
	if !f.noCache && f.Store == nil {
		f.Store = folder
	}
	return folder
}

// A Placement changes where a command keeps its cache, and runs its stages. It returns what ends that.
type Placement func(ctx context.Context, options *engine.Options) (end func(), err error)

// here is the placement that changes nothing.
func here(context.Context, *engine.Options) (func(), error) { return func() {}, nil }

// withJob loads the pipeline, and hands it to use unless it is invalid.
func (f *pipelineFlags) withJob(c *cobra.Command, registry contract.Registry, use func(*engine.Job) *engine.Report) (*engine.Job, *engine.Report) {
	f.Plugins = new(host.Host)
	defer f.Plugins.Close()
	job, diagnostics := engine.Load(c.Context(), registry, f.Options)
	r := engine.NewReport(diagnostics)
	if c.Context().Err() != nil {
		r.Status = engine.Interrupted
	}
	if r.Status != engine.OK || use == nil {
		return job, r
	}
	return job, use(job)
}

const headroom = 1 << 28

var ballast []byte //nolint:unused // It only has to exist.

// Limits bound what a process takes of its machine.
type Limits struct {
	Jobs   int
	Memory string
}

// Add adds the flags.
func (l *Limits) Add(flags *pflag.FlagSet) {
	flags.IntVarP(&l.Jobs, "jobs", "j", 0, "use this `many` cores (default: all)")
	flags.StringVar(&l.Memory, "memory", "", "keep data beyond about this `size` on disk, as in 512MiB (default: half of the machine's or container's)")
}

// Apply sets the limits. Data beyond the budget goes to a folder of the cache.
func (l *Limits) Apply(folder cache.Dir) error {
	const mostJobs = 4096
	if l.Jobs < 0 || l.Jobs > mostJobs {
		return usageError{fmt.Errorf("--jobs must be from 1 to %d", mostJobs)}
	}
	runtime.GOMAXPROCS(l.Jobs)
	available, _ := memlimit.FromSystem()
	if limit, err := memlimit.FromCgroup(); err == nil {
		available = min(cmp.Or(available, limit), limit)
	}
	budget := cmp.Or(available/2, 1<<32)
	if l.Memory != "" {
		var err error
		if budget, err = humanize.ParseBytes(l.Memory); err != nil || budget < 1<<20 || budget > 1<<60 {
			return usageError{fmt.Errorf("--memory must be a size of at least 1MiB, such as 512MiB or 8GB, not %q", l.Memory)}
		}
	}
	// A part of the budget is left for decoding, and for what the collector has yet to free.
	memory.SetBudget(int64(budget/2), filepath.Join(string(folder), cache.Spool))
	debug.SetMemoryLimit(int64(max(budget, 1<<28)) + headroom)
	// Data is most of a large heap, so garbage need not grow in step with it. The ballast is never touched, and takes
	// no memory; it keeps a small heap from being collected all the time.
	ballast = make([]byte, headroom)
	debug.SetGCPercent(15)
	return nil
}
