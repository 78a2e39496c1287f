package host

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/baum-pipelines/baum/engine/wire"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A process is one running plugin.
type process struct {
	name    string
	timeout time.Duration
	command *exec.Cmd
	client  *plugin.Client
	line    line
	said    firstWords
	hung    atomic.Bool
}

// firstWords keeps the start of what a plugin writes to standard error, where a crash gives its reason.
type firstWords struct {
	mutex sync.Mutex
	text  []byte
}

func (f *firstWords) Write(text []byte) (int, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.text = append(f.text, text[:min(len(text), max(0, 300-len(f.text)))]...)
	return len(text), nil
}

func (f *firstWords) String() string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if line, _, _ := strings.Cut(strings.TrimSpace(string(f.text)), "\n"); line != "" {
		return fmt.Sprintf("; it said %q", line)
	}
	return ""
}

func checksumOf(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// longestSocketFolder leaves room for the socket's name in the 104 bytes that every system allows its path.
const longestSocketFolder = 80

func (p *process) start(path string) ([]Block, error) {
	path, err := filepath.Abs(path) // A bare name would be looked for in PATH.
	if err != nil {
		return nil, err
	}
	p.command = exec.Command(path) //nolint:noctx // stop ends it.
	if len(os.TempDir()) > longestSocketFolder {
		p.command.Env = []string{plugin.EnvUnixSocketDir + "=/tmp"}
	}
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: handshake, Plugins: plugin.PluginSet{service: connection{}}, Cmd: p.command, AutoMTLS: true,
		StartTimeout: min(p.timeout, 30*time.Second), Logger: hclog.NewNullLogger(), Stderr: &p.said, SyncStderr: stderr, SyncStdout: stderr,
	})
	protocol, err := connect(p.client)
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("plugin %q does not start as a baum plugin of protocol version %d: %s%s", p.name, handshake.ProtocolVersion, strings.TrimRight(reason, ": "), &p.said)
	}
	dispensed, err := protocol.Dispense(service)
	if err != nil {
		return nil, p.blame(err)
	}
	p.line = dispensed.(line)
	setup := Setup{Jobs: runtime.GOMAXPROCS(0)}
	setup.Budget, setup.Spool = memory.Budget()
	var encoded []byte
	if err := p.call(context.Background(), "Describe", setup, &encoded, nil); err != nil {
		return nil, err
	}
	var blocks []Block
	err = trees.Decode(encoded, &blocks)
	return blocks, err
}

// stop asks the process to end, and kills it if it does not, or never answered.
func (p *process) stop() {
	if p.command == nil || p.command.Process == nil {
		return
	}
	patience := 200 * time.Millisecond
	if p.line.Client == nil {
		patience = 0
	}
	defer time.AfterFunc(patience, func() { _ = p.command.Process.Kill() }).Stop()
	if attached := p.client.ReattachConfig(); attached != nil && p.line.Client != nil && attached.Addr.Network() == "unix" {
		defer os.Remove(attached.Addr.String()) // A killed process leaves its socket.
	}
	p.client.Kill()
}

func (p *process) blame(err error) error {
	_, answered := errors.AsType[rpc.ServerError](err)
	switch {
	case err == nil:
		return nil
	case answered:
		return fmt.Errorf("plugin %q: %w", p.name, err)
	case p.hung.Load():
		return fmt.Errorf("plugin %q reported no progress for %v, so it was stopped as hung; if it is only slow, raise its timeout", p.name, p.timeout)
	}
	p.stop() // This also waits for its last words.
	return fmt.Errorf("plugin %q crashed%s", p.name, &p.said)
}

// call calls a method, and kills the plugin if it stays silent too long. watch is handed what restarts that clock,
// and returns what interrupts the call.
func (p *process) call(ctx context.Context, method string, request, reply any, watch func(alive func()) (interrupt func())) error {
	watchdog := time.AfterFunc(p.timeout, func() {
		p.hung.Store(true)
		_ = p.command.Process.Kill()
	})
	defer watchdog.Stop()
	if watch != nil {
		defer context.AfterFunc(ctx, watch(func() { watchdog.Reset(p.timeout) }))()
	}
	return p.blame(p.line.Call("Plugin."+method, request, reply))
}

func (p *process) mistakes(w *wire.Wire, reply Reply) error {
	return w.Blame(reply.Mistakes, fmt.Sprintf(" (in plugin %q)", p.name))
}

func (p *process) bind(d *contract.Declaration, dir string, arguments map[string]any) (reply Reply, err error) {
	call := Call{Kind: d.Kind, Type: d.Type, Dir: dir}
	if call.Arguments, err = new(wire.Wire).Encode(arguments); err == nil {
		err = p.call(context.Background(), "Bind", call, &reply, nil)
	}
	if err != nil {
		return reply, err
	}
	return reply, p.mistakes(new(wire.Wire), reply)
}

func (p *process) run(ctx context.Context, d *contract.Declaration, run *contract.Run, arguments map[string]any) (results any, err error) {
	arrays, err := os.CreateTemp("", "baum-plugin-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(arrays.Name())
	defer arrays.Close()
	w := &wire.Wire{Registry: run.Registry, Arrays: file{arrays}, Carried: wire.ReadsCarried(d, arguments)}
	call := Call{ID: p.line.broker.NextId(), Kind: d.Kind, Type: d.Type, Dir: run.Dir, Arrays: arrays.Name()}
	if call.Arguments, err = w.Encode(arguments); err != nil {
		return nil, err
	}
	listening, stop := context.WithCancel(context.Background())
	defer stop()
	var reply Reply
	err = p.call(ctx, "Run", call, &reply, func(alive func()) func() {
		go p.listen(listening, call.ID, listener{w.Observer(run.Observer), alive})
		return func() { _ = p.line.Call("Plugin.Cancel", call.ID, new(bool)) }
	})
	if err = errors.Join(err, p.mistakes(w, reply)); err != nil {
		return nil, err
	}
	return w.Decode(reply.Results)
}

// listen serves a stage's observer to the plugin. The broker waits only five seconds at a time, and a busy plugin may
// take longer to call back.
func (p *process) listen(ctx context.Context, id uint32, l listener) {
	for ctx.Err() == nil {
		back, err := p.line.broker.Accept(id)
		if err != nil {
			continue
		}
		observer := rpc.NewServer()
		_ = observer.RegisterName("Plugin", l) // Its methods are fixed.
		observer.ServeConn(back)
		return
	}
}
