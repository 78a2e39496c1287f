package host

import (
	"bytes"
	"io"
	"log"
	"os"
	"regexp"
	"sync"

	"github.com/hashicorp/go-plugin"
)

// The libraries under a connection log each way in which it can end. A plugin's crash has an error of its own, so
// their lines are only noise, and they have no setting for it.
var noise = regexp.MustCompile(`(?m)^[\d/]+ [\d:]+ \[[A-Z]+\] (yamux|plugin|go-plugin): .*\n`)

// withoutNoise passes on all other lines.
type withoutNoise struct{ to io.Writer }

func (w withoutNoise) Write(text []byte) (int, error) {
	_, err := bytes.NewBuffer(noise.ReplaceAll(text, nil)).WriteTo(w.to)
	return len(text), err
}

var (
	stderr     = withoutNoise{os.Stderr}
	connecting sync.Mutex
	nowhere    = sync.OnceValues(func() (*os.File, error) {
		log.SetOutput(stderr)
		return os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	})
)

// connect starts a plugin and joins it. yamux logs to what os.Stderr is at the moment of joining.
func connect(client *plugin.Client) (plugin.ClientProtocol, error) {
	if _, err := client.Start(); err != nil {
		return nil, err
	}
	null, err := nowhere()
	if err != nil {
		return nil, err
	}
	connecting.Lock()
	defer connecting.Unlock()
	defer func(own *os.File) { os.Stderr = own }(os.Stderr)
	os.Stderr = null
	return client.Client()
}
