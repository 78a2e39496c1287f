package memory

// An Owner holds every array that is spooled, by any goroutine, while it is open. So it holds all that its own work
// allocates, and no code need pass it along. An array that several hold is freed by the last of them, and one that
// none holds lasts for good.
type Owner struct{ held []*mapping }

// Own returns an open owner.
func Own() *Owner {
	mutex.Lock()
	defer mutex.Unlock()
	o := new(Owner)
	open[o] = true
	return o
}

// Forever keeps what some work allocates for as long as the process lasts.
func Forever(work func()) {
	defer Own().Close()
	work()
}

func (o *Owner) take(m *mapping) {
	o.held = append(o.held, m)
	m.owners++
}

// Close takes no more arrays, and keeps those that it has.
func (o *Owner) Close() {
	mutex.Lock()
	defer mutex.Unlock()
	delete(open, o)
}

// Lend makes every open owner hold this one's arrays too, as if they had just been allocated.
func (o *Owner) Lend() {
	mutex.Lock()
	defer mutex.Unlock()
	for borrower := range open {
		for _, m := range o.held {
			borrower.take(m)
		}
	}
}

// Free closes the owner, and frees the arrays that no other holds. They must not be read again.
func (o *Owner) Free() {
	mutex.Lock()
	defer mutex.Unlock()
	for _, m := range o.letGo() {
		delete(mappings, &m.bytes[0])
		_ = m.bytes.Unmap() // It fails only for what is not mapped.
	}
}

// Leave closes the owner, and leaves its arrays to the others that hold them, such as that of the work which called it.
func (o *Owner) Leave() {
	mutex.Lock()
	defer mutex.Unlock()
	o.letGo()
}

func (o *Owner) letGo() (orphans []*mapping) {
	delete(open, o)
	for _, m := range o.held {
		m.owners--
		if m.owners == 0 {
			orphans = append(orphans, m)
		}
	}
	o.held = nil
	return orphans
}
