package engine

import (
	"maps"
	"slices"

	"github.com/baum-pipelines/baum/engine/lock"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/schema"
)

// A foresight is what validation could tell of a stage's files.
type foresight struct {
	block  *schema.Block
	reader contract.Reader // nil unless its path is known
	writer contract.Writer // likewise
	writes bool            // It may write a file, known or not.
	late   bool            // Which files it reads depends on another stage.
}

// foresee notes the files that a stage will use, as far as its arguments are known.
func (e *execution) foresee(bound any, ready bool) {
	reader, reads := bound.(contract.Reader)
	writer, writes := bound.(contract.Writer)
	path, hasPath := e.Arguments["path"]
	f := foresight{block: e.Block, writes: writes && hasPath, late: reads && !ready && e.Block.Kind == "source"}
	if e.Status != Failed && (ready || hasPath && trees.Known(path)) {
		f.reader, f.writer = reader, writer
	}
	if reads || writes {
		e.w.locked(func() { e.w.foreseen[e.Address] = f })
	}
}

// claimInputs notes every input that is known before a run, with those of the stages that it leaves out.
func (j *Job) claimInputs() {
	for _, name := range j.VarFiles {
		j.guard.Reads(name, "sets variables")
	}
	for name := range j.Pipeline.Files {
		j.guard.Reads(name, "is a part of the pipeline")
	}
	for _, address := range slices.Sorted(maps.Keys(j.foreseen)) {
		if reader := j.foreseen[address].reader; reader != nil {
			files, _ := reader.Reads(j.Pipeline.Dir) // The stage itself reports what it cannot find.
			for _, file := range files {
				j.guard.Reads(file.Path, address+" reads")
			}
		}
	}
}

// MayWrite says why an output must not be written: it would replace an input, as far as those are known by now, or
// another output. Its use reads on from "which".
func (j *Job) MayWrite(path, use string) error {
	return j.informedGuard().Writes(path, use)
}

// MayPrint is [Job.MayWrite] for standard output.
func (j *Job) MayPrint() error { return j.informedGuard().Prints() }

func (j *Job) informedGuard() *disk.Guard {
	j.surveyed.Do(j.claimInputs)
	for _, name := range j.Pipeline.FilesRead() {
		j.guard.Reads(name, "the function file reads")
	}
	return &j.guard
}

const lockUse = "is the lock file"

// claimOutputs refuses a run before it starts, if an output whose path is known would replace another file of it.
func (j *Job) claimOutputs() *Report {
	r := NewReport(nil)
	if err := j.MayPrint(); err != nil {
		r.Add(Invalid, schema.Placeless("Invalid output", "The %v.", err))
	}
	if err := j.MayWrite(lock.PathFor(j.Path), lockUse); err != nil {
		r.Add(Invalid, schema.Placeless("Invalid output", "The lock file %v.", err))
	}
	for _, flag := range slices.Sorted(maps.Keys(j.Outputs)) {
		if err := j.MayWrite(j.Outputs[flag], flag+" writes"); err != nil {
			r.Add(Invalid, schema.Placeless("Invalid output", "%s %v.", flag, err))
		}
	}
	for _, address := range slices.Sorted(maps.Keys(j.foreseen)) {
		f := j.foreseen[address]
		if f.writer == nil || !slices.Contains(j.blocks, f.block) {
			continue
		}
		for _, refusal := range f.block.Explain(address+" failed", j.claimExport(address, f.writer.Writes(j.Pipeline.Dir))) {
			refusal.Extra = address
			r.Add(StageFailed, refusal)
		}
	}
	return r
}

func (j *Job) claimExport(address, path string) error {
	if path == "" {
		return nil
	}
	if err := j.MayWrite(path, address+" writes"); err != nil {
		return blame.Invalid("path", "%v", err)
	}
	return nil
}

// claimPaths covers the files of a stage that were not known before the run.
func (e *execution) claimPaths() error {
	for _, file := range e.files {
		e.w.guard.Reads(file.Path, e.Address+" reads")
	}
	return e.w.claimExport(e.Address, e.writes)
}

// awaited lists, for each block that writes, the sources whose files only the run will tell. It waits for those, except
// for any that itself waits for a written file.
func (j *Job) awaited() map[*schema.Block][]*schema.Block {
	writes, late := map[*schema.Block]bool{}, map[*schema.Block]bool{}
	for _, f := range j.foreseen {
		writes[f.block] = writes[f.block] || f.writes
		late[f.block] = late[f.block] || f.late
	}
	var sources []*schema.Block
	afterWrite := map[*schema.Block]bool{}
	for _, b := range j.blocks {
		afterWrite[b] = writes[b] || slices.ContainsFunc(b.Needs, func(need *schema.Block) bool { return afterWrite[need] })
		if late[b] && !afterWrite[b] {
			sources = append(sources, b)
		}
	}
	awaited := map[*schema.Block][]*schema.Block{}
	for b := range writes {
		if writes[b] {
			awaited[b] = sources
		}
	}
	return awaited
}
