package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"github.com/zeebo/xxh3"

	"github.com/baum-pipelines/baum/engine/wire"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// arrays is the bucket as one call's [wire.Arrays]. It names each by its contents.
type arrays struct {
	bucket *bucket
	ctx    context.Context
	call   string
}

func (a arrays) Put(contents []byte) (string, error) {
	name := arraysFolder + trees.DigestOf(contents)
	return name, a.bucket.shelf.alone(name, func() error {
		if a.bucket.has(a.ctx, name, len(contents)) {
			return nil
		}
		return a.bucket.Put(a.ctx, name, contents)
	})
}

func (a arrays) Get(name string, size int) (contents []byte, err error) {
	s := a.bucket.shelf
	err = s.alone(name, func() error {
		if contents = s.lend(name, a.call); contents != nil {
			return nil
		}
		s.makeRoom(size, a.call)
		item := &shelved{owner: memory.Own(), call: a.call}
		item.contents = wire.Room(size)
		item.owner.Close()
		if err := a.download(name, item.contents); err != nil {
			item.owner.Leave()
			return err
		}
		contents = item.contents
		s.items.Add(name, item)
		return nil
	})
	return contents, err
}

func (a arrays) download(name string, contents []byte) error {
	if err := a.bucket.fill(a.ctx, name, contents); err != nil {
		return err
	}
	if name != arraysFolder+trees.DigestOf(contents) {
		a.bucket.discard(a.ctx, name)
		return lost{fmt.Errorf("%s was damaged in the bucket", name)}
	}
	return nil
}

// A shelf keeps the arrays that a process has read lately, so that a training's next iteration or a sweep's next
// instance finds them.
type shelf struct {
	items  *expirable.LRU[string, *shelved]
	moving [256]sync.Mutex
}

type shelved struct {
	mutex    sync.Mutex
	contents []byte // nil once it is freed
	owner    *memory.Owner
	call     string // that used it last
}

func newShelf() *shelf {
	const mostArrays, unused = 4096, 10 * time.Minute
	return &shelf{items: expirable.NewLRU(mostArrays, func(_ string, item *shelved) { item.free() }, unused)}
}

func (i *shelved) free() {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.contents = nil
	i.owner.Free()
}

func (i *shelved) describe() (size int, call string) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return len(i.contents), i.call
}

// lend returns an array, which the stages under way then hold too; or nil.
func (s *shelf) lend(name, call string) []byte {
	item, found := s.items.Get(name)
	if !found {
		s.items.Remove(name) // One that has just expired must be freed before it is replaced.
		return nil
	}
	s.items.Add(name, item) // Its time starts again.
	item.mutex.Lock()
	defer item.mutex.Unlock()
	item.call = call
	item.owner.Lend()
	return item.contents
}

// makeRoom frees the oldest arrays until a new one fits the memory budget. It spares those of the same call: a
// training reads all of its own in turn, and they are nearer on this machine's disk than in the bucket.
func (s *shelf) makeRoom(size int, call string) {
	room, _ := memory.Budget()
	room -= int64(size)
	names := s.items.Keys()
	for i := len(names) - 1; i >= 0; i-- {
		item, found := s.items.Peek(names[i])
		if !found {
			continue
		}
		size, user := item.describe()
		room -= int64(size)
		if room < 0 && user != call {
			s.items.Remove(names[i])
		}
	}
}

// alone does some work on an array once no other is under way, so that many stages move it only once.
func (s *shelf) alone(name string, work func() error) (err error) {
	lock := &s.moving[xxh3.HashString(name)%uint64(len(s.moving))]
	lock.Lock()
	defer lock.Unlock()
	defer func() {
		if fault := recover(); fault != nil {
			err = blame.Recovered(fault)
		}
	}()
	return work()
}
