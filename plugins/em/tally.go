package em

import "sync"

// A tally shows how far a search is. Its starts run side by side, so nothing may be decided by it.
type tally struct {
	*training
	most, weight float64

	mutex        sync.Mutex
	passes, best float64
}

// add notes a climb of the declared size, and what was spent since the last one.
func (t *tally) add(passes, objective float64) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.passes += passes
	t.best = max(t.best, objective)
	t.report(false)
}

// reach notes what the finished starts came to, since those on other machines add nothing as they go.
func (t *tally) reach(best *Fit) { t.add(max(0, best.Passes-t.passes), best.objective()) }

func (t *tally) report(done bool) {
	if t.passes > 0 {
		p := t.progress
		p.Iteration, p.Limit, p.Objective = int(t.passes), int(max(t.passes, t.most)), t.best/t.weight
		p.Searching, p.Done = true, done
		t.observer.Progress(p)
	}
}
