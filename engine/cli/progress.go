package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins/contract"
)

// progress logs each finished stage. In a terminal it also keeps a live line for each running one; elsewhere it logs
// a long training now and then.
type progress struct {
	mutex   sync.Mutex
	log     io.Writer
	quiet   bool // Finished stages are listed elsewhere.
	bars    *mpb.Progress
	running map[*engine.Stage]*activity
}

// An activity is a running stage.
type activity struct {
	bar           *mpb.Bar
	began, logged time.Time

	mutex  sync.Mutex
	latest contract.Progress
	shares map[int]float64 // how far each task is
}

const (
	logEvery = 10 * time.Second
	barSteps = 1000
)

func newProgress(w io.Writer, quiet bool) *progress {
	p := &progress{log: w, quiet: quiet, running: map[*engine.Stage]*activity{}}
	if isTerminal(w) {
		p.bars = mpb.New(mpb.WithOutput(w), mpb.WithWidth(20), mpb.WithRefreshRate(80*time.Millisecond))
		p.log = p.bars
	}
	return p
}

func (p *progress) Started(stage *engine.Stage) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := &activity{began: time.Now(), logged: time.Now(), shares: map[int]float64{}}
	p.running[stage] = a
	if p.bars != nil {
		a.bar = p.bars.AddBar(barSteps+1, mpb.PrependDecorators(decor.Name("running  "+stage.Address+" ")),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return a.describe() })))
	}
}

func (p *progress) Progressed(stage *engine.Stage, step contract.Progress) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.running[stage]
	if a == nil {
		return
	}
	a.mutex.Lock()
	a.latest, a.shares[step.Task] = step, float64(step.Iteration)/float64(max(1, step.Limit))
	if step.Done && !step.Searching {
		a.shares[step.Task] = 1
	}
	a.mutex.Unlock()
	if wait := time.Since(a.logged); a.bar != nil && wait > 50*time.Millisecond {
		a.bar.SetCurrent(int64(a.share() * barSteps))
		a.logged = time.Now()
	} else if wait > logEvery {
		fmt.Fprintf(p.log, "running  %s %s\n", stage.Address, a.describe())
		a.logged = time.Now()
	}
}

func (a *activity) share() (done float64) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, share := range a.shares {
		done += share / float64(a.latest.Tasks)
	}
	return done
}

func (a *activity) describe() string {
	done, spent := a.share(), time.Since(a.began).Seconds()
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if done == 0 {
		return seconds(spent)
	}
	if a.latest.Searching {
		return fmt.Sprintf("searching for the best start, log-likelihood %.4f a row so far", a.latest.Objective)
	}
	// EM may converge before its limit, so the time is a bound.
	return fmt.Sprintf("iteration %d, log-likelihood %.4f a row, at most %s left", a.latest.Iteration, a.latest.Objective, seconds(spent*(1-done)/done))
}

func (p *progress) Finished(stage *engine.Stage) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if a := p.running[stage]; a != nil && a.bar != nil {
		a.bar.Abort(true)
	}
	delete(p.running, stage)
	switch {
	case p.quiet:
	case stage.Status == engine.Ran && stage.Seconds >= 0.005:
		fmt.Fprintf(p.log, "%-8s %s  %s\n", stage.Status, stage.Address, seconds(stage.Seconds))
	case p.bars == nil || stage.Status == engine.Failed: // A terminal gets only what is worth a glance.
		fmt.Fprintf(p.log, "%-8s %s\n", stage.Status, stage.Address)
	}
}

// stop clears the live lines. Stages that are still running are not heard from again.
func (p *progress) stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, a := range p.running {
		if a.bar != nil {
			a.bar.Abort(true)
		}
	}
	if p.bars != nil {
		p.bars.Wait()
	}
	p.log, p.bars, p.running = io.Discard, nil, map[*engine.Stage]*activity{}
}
