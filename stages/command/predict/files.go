package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/stamp"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/command/exchange"
	"github.com/baum-pipelines/baum/stages/source"
)

// checkOutput refuses one that cannot be written, or that would replace an input.
func (p *prediction) checkOutput(data []plugins.File) error {
	for _, file := range data {
		p.guard.Reads(file.Path, "holds the data")
	}
	if p.output == "" {
		return p.guard.Prints()
	}
	if !slices.Contains([]string{"csv", "parquet", "arrow"}, p.outputFormat()) {
		return errors.New("--output must end in .csv, .parquet or .arrow")
	}
	if err := p.guard.Writes(p.output, "--output writes"); err != nil {
		return fmt.Errorf("--output %w", err)
	}
	return nil
}

// load runs a source once the output is known to spare its files, and fails if those change while they are in use.
func (p *prediction) load(ctx context.Context, format string, arguments map[string]any) (*data.Set, error) {
	var files []plugins.File
	if d := p.registry.Find("source", format); d != nil {
		bound, _ := d.Bind(trees.Of(arguments).(map[string]any)) // The source reports its own mistakes.
		if reader, ok := bound.(plugins.Reader); ok {
			files, _ = reader.Reads(".")
		}
	}
	before, err := stamp.Of(files)
	if err := cmp.Or(err, p.checkOutput(files)); err != nil {
		return nil, err
	}
	product, _, err := p.registry.Call(ctx, p.request.Observer(), "source", format, arguments)
	if err := cmp.Or(before.Check(files), err); err != nil {
		return nil, err
	}
	set, ok := product.(*data.Set)
	if !ok {
		return nil, fmt.Errorf("source %q gives no data set", format)
	}
	set.Watch(func() error { return before.Check(files) })
	return set, nil
}

func (p *prediction) fromJSON(ctx context.Context, path string) error {
	if err := p.checkOutput([]plugins.File{{Path: path}}); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	p.format = exchange.JSON
	return p.fromStream(ctx, path, file, false)
}

func (p *prediction) fromFiles(ctx context.Context, path string) error {
	format, err := source.FormatOf(p.format, path)
	if err != nil {
		return err
	}
	var known []string
	if d := p.registry.Find("source", format); d != nil {
		known = trees.Names(d.Arguments)
	}
	arguments := exchange.Arguments(p.model, known, p.given)
	arguments["path"] = path
	set, err := p.load(ctx, format, arguments)
	if err != nil {
		return err
	}
	return p.answer(ctx, set)
}

func (p *prediction) readFuture(ctx context.Context) error {
	if p.future == "" {
		return nil
	}
	format, err := source.FormatOf("", p.future)
	if err != nil {
		return err
	}
	set, err := p.load(ctx, format, map[string]any{"path": p.future, "features": []string{"*"}})
	if err == nil {
		p.request.Future, err = set.Flatten(ctx)
	}
	return err
}
