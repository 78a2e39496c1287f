package host

import (
	"context"
	"fmt"
	"net/rpc"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/baum-pipelines/baum/engine/wire"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// IsPlugin reports whether another baum has started this process as its plugin.
func IsPlugin() bool { return os.Getenv(handshake.MagicCookieKey) == handshake.MagicCookieValue }

// Serve runs stages for the host until that ends, even if it is killed.
func Serve(registry contract.Registry) {
	_ = kernel.UseEnvironment() // The host has checked it.
	go func(host int) {
		for os.Getppid() == host {
			time.Sleep(100 * time.Millisecond)
		}
		os.Exit(1)
	}(os.Getppid())
	plugin.Serve(&plugin.ServeConfig{HandshakeConfig: handshake, Plugins: plugin.PluginSet{service: connection{registry}}, Logger: hclog.NewNullLogger()})
}

type server struct {
	registry contract.Registry
	broker   *plugin.MuxBroker
	cancels  sync.Map
}

// Describe takes the host's limits, and lists the blocks.
func (s *server) Describe(setup Setup, encoded *[]byte) (err error) {
	runtime.GOMAXPROCS(setup.Jobs)
	memory.SetBudget(setup.Budget, setup.Spool)
	var blocks []Block
	for _, d := range s.registry {
		blocks = append(blocks, Block{d.Kind, d.Type, d.Help, d.Pure, d.Restore != nil, describeFields(d.Arguments), describeFields(d.Results), d.Hides})
	}
	*encoded, err = trees.Encode(blocks)
	return err
}

func (s *server) open(call Call, w *wire.Wire) (*contract.Declaration, map[string]any, error) {
	d := s.registry.Find(call.Kind, call.Type)
	if d == nil {
		return nil, nil, fmt.Errorf("it has no %s %q; build it against this version of baum", call.Kind, call.Type)
	}
	tree, err := w.Decode(call.Arguments)
	arguments, _ := tree.(map[string]any)
	return d, arguments, err
}

// Bind checks a stage's arguments, and says what files the stage would use.
func (s *server) Bind(call Call, reply *Reply) error {
	d, arguments, err := s.open(call, &wire.Wire{Registry: s.registry})
	if err != nil {
		return err
	}
	bound, err := d.Bind(arguments)
	if reader, ok := bound.(contract.Reader); ok && call.Dir != "" && err == nil {
		reply.Files, err = reader.Reads(call.Dir)
	}
	if writer, ok := bound.(contract.Writer); ok && err == nil {
		reply.Path = writer.Writes(call.Dir)
	}
	reply.Carried, reply.Mistakes = contract.ReadsCarried(bound), wire.Mistakes(err)
	return nil
}

// Run runs a stage.
func (s *server) Run(call Call, reply *Reply) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s.cancels.Store(call.ID, cancel)
	defer s.cancels.Delete(call.ID)
	defer memory.Own().Free()
	back, err := s.broker.Dial(call.ID)
	if err != nil {
		return err
	}
	observer := remoteObserver{rpc.NewClient(back)}
	defer observer.Close()
	arrays, err := os.OpenFile(call.Arrays, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer arrays.Close()
	w := &wire.Wire{Registry: s.registry, Arrays: file{arrays}, Carried: true, Serving: true}
	_ = os.Remove(call.Arrays) // Both sides have it open, so now not even a kill leaves it behind.
	d, arguments, err := s.open(call, w)
	if err != nil {
		return err
	}
	results, err := d.Run(ctx, &contract.Run{Dir: call.Dir, Registry: s.registry, Observer: observer}, arguments)
	reply.Mistakes = wire.Mistakes(err)
	if err != nil {
		return nil // The reply holds it.
	}
	reply.Results, err = w.Encode(results)
	return err
}

// Cancel interrupts a stage.
func (s *server) Cancel(id uint32, _ *bool) error {
	if cancel, running := s.cancels.Load(id); running {
		cancel.(context.CancelFunc)()
	}
	return nil
}

// A remoteObserver speaks to the host's. If the host is gone, there is no one to tell.
type remoteObserver struct{ *rpc.Client }

func (o remoteObserver) Warn(message string)          { _ = o.Call("Plugin.Warn", message, new(bool)) }
func (o remoteObserver) Progress(p contract.Progress) { _ = o.Call("Plugin.Progress", p, new(bool)) }

func (o remoteObserver) Save(name string, tree any) {
	if encoded, err := trees.Encode(tree); err == nil {
		_ = o.Call("Plugin.Save", Checkpoint{name, encoded}, new(bool))
	}
}

func (o remoteObserver) Load(name string) (tree any) {
	var encoded []byte
	if o.Call("Plugin.Load", name, &encoded) != nil || trees.Decode(encoded, &tree) != nil {
		return nil
	}
	return trees.Of(tree)
}

// A listener is the host's side of that. Each word from the plugin shows that it has not hung.
type listener struct {
	observer contract.Observer
	alive    func()
}

func (l listener) Warn(message string, _ *bool) error {
	l.observer.Warn(message)
	return nil
}

func (l listener) Progress(p contract.Progress, _ *bool) error {
	l.alive()
	l.observer.Progress(p)
	return nil
}

func (l listener) Save(c Checkpoint, _ *bool) error {
	var tree any
	err := trees.Decode(c.Tree, &tree)
	if err == nil {
		l.observer.Save(c.Name, tree)
	}
	return err
}

func (l listener) Load(name string, encoded *[]byte) (err error) {
	*encoded, err = trees.Encode(l.observer.Load(name))
	return err
}
