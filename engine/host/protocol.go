// Package host owns plugins that are executables of their own: it starts them, and serves as one.
//
// A plugin's executable is a baum with more blocks compiled in. A stage that involves one of those blocks runs wholly
// in that process, so a plugin's density trains inside an HMM with no call between them, and gives the same bits as
// it does compiled in. The data crosses once for each such stage.
package host

import (
	"cmp"
	"io"
	"net/rpc"
	"os"
	"reflect"
	"strconv"

	"github.com/hashicorp/go-plugin"

	"github.com/baum-pipelines/baum/engine/wire"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/trees"
)

var handshake = plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "BAUM_PLUGIN", MagicCookieValue: "stages"}

const service = "stages"

// connection is how go-plugin joins the two sides.
type connection struct{ registry contract.Registry }

type line struct {
	*rpc.Client
	broker *plugin.MuxBroker
}

func (c connection) Server(broker *plugin.MuxBroker) (any, error) {
	return &server{registry: c.registry, broker: broker}, nil
}

func (connection) Client(broker *plugin.MuxBroker, client *rpc.Client) (any, error) {
	return line{client, broker}, nil
}

// The messages. net/rpc needs them exported.
type (
	// Setup gives a plugin the limits of its host.
	Setup struct {
		Jobs   int
		Budget int64
		Spool  string
	}
	// A Block is a declaration without its code.
	Block struct {
		Kind, Type, Help   string
		Pure, Restores     bool
		Arguments, Results []Field
		Hides              bool
	}
	// A Field is one without its Go type.
	Field struct {
		Bare     trees.Field
		Product  string
		IsStruct bool
		Fields   []Field
	}
	// A Call binds or runs a stage.
	Call struct {
		ID              uint32 // of the host's observer
		Kind, Type, Dir string
		Arguments       []byte
		Arrays          string // the file
	}
	// A Reply answers a call.
	Reply struct {
		Results  []byte
		Mistakes []wire.Mistake
		Files    []disk.File
		Path     string // that the stage writes
		Carried  bool
	}
	// A Checkpoint is a tree with its name.
	Checkpoint struct {
		Name string
		Tree []byte
	}
)

// A file holds a call's arrays, each named by its offset.
type file struct{ *os.File }

func (f file) Put(contents []byte) (string, error) {
	offset, seekErr := f.Seek(0, io.SeekEnd)
	_, writeErr := f.Write(contents)
	return strconv.FormatInt(offset, 10), cmp.Or(seekErr, writeErr)
}

func (f file) Get(name string, size int) ([]byte, error) {
	contents := wire.Room(size)
	offset, parseErr := strconv.ParseInt(name, 10, 64)
	_, readErr := f.ReadAt(contents, offset)
	return contents, cmp.Or(parseErr, readErr)
}

func describeFields(fields []trees.Field) []Field {
	described := make([]Field, len(fields))
	for i, f := range fields {
		described[i] = Field{Bare: f, IsStruct: f.Type.Kind() == reflect.Struct, Fields: describeFields(f.Fields)}
		if f.Product {
			described[i].Product = trees.NounOf(f.Type)
		}
		described[i].Bare.Noun, described[i].Bare.Type, described[i].Bare.Fields = f.Describe(), nil, nil
	}
	return described
}

func restoreFields(described []Field, products map[string]reflect.Type) []trees.Field {
	fields := make([]trees.Field, len(described))
	for i, d := range described {
		f := d.Bare
		f.Type, f.Fields = reflect.TypeFor[any](), restoreFields(d.Fields, products)
		if d.IsStruct {
			f.Type = reflect.TypeFor[struct{}]()
		}
		if t, known := products[d.Product]; known {
			f.Type = t
		} else {
			f.Product = false
		}
		fields[i] = f
	}
	return fields
}
