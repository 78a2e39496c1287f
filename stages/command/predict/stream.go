package predict

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/command/exchange"
	"github.com/baum-pipelines/baum/stages/export"
	"github.com/baum-pipelines/baum/stages/predict"
)

// fromStream answers input that is read only once: as it arrives if the task and the output allow, and else at its end.
func (p *prediction) fromStream(ctx context.Context, name string, from io.Reader, live bool) error {
	reader, err := exchange.NewReader(p.model, name, p.given)
	if err != nil {
		return err
	}
	var stream *predict.Stream
	if live {
		stream, err = p.model.NewStream(p.request)
	}
	if err != nil && !errors.Is(err, predict.ErrWhole) {
		return err
	}
	if err != nil && p.request.Task == "" {
		p.request.Warn(fmt.Sprintf("the task %s needs whole sequences, so the answers come when the input ends", p.model.Task()))
	}
	input, run := bufio.NewReader(from), &plugins.Run{Observer: p.request.Observer()}
	if p.format == "" {
		_, _ = input.Peek(1) // An error comes again when the input is read.
		start, _ := input.Peek(input.Buffered())
		p.format = exchange.Sniff(start)
	}
	if !slices.Contains([]string{exchange.CSV, exchange.JSON, exchange.Arrow}, p.format) {
		return fmt.Errorf("a stream is csv, json or arrow, not %s", p.format)
	}
	if stream != nil {
		p.request = stream.Request()
	}
	// Arrow needs each column's type before its first row, and text does not tell that before its last.
	if stream != nil && p.output == "" && (!p.arrow || p.format == exchange.Arrow) {
		return p.follow(ctx, stream, func(visit func(*data.Set) error) error { return reader.Each(ctx, run, p.format, input, visit) })
	}
	whole, err := io.ReadAll(input)
	if err != nil {
		return err
	}
	set, err := reader.Whole(ctx, run, p.format, whole)
	if err != nil {
		return err
	}
	return p.answer(ctx, set)
}

// follow reads, predicts and writes at the same time. What came before a fault is written before that is returned.
func (p *prediction) follow(ctx context.Context, stream *predict.Stream, each func(visit func(*data.Set) error) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	sets := ahead(ctx, each)
	tables := ahead(ctx, func(visit func(predict.Table) error) error {
		err := sets(func(set *data.Set) error {
			table, err := stream.PushSet(ctx, set)
			if err != nil {
				return err
			}
			return visit(table)
		})
		if err != nil {
			return err
		}
		rest, err := stream.Close(ctx)
		if err != nil {
			return err
		}
		return visit(rest)
	})
	out := &export.Stream{To: p.stdout, Format: p.printed()}
	err := tables(func(table predict.Table) error {
		if table.Lines() == 0 {
			return nil
		}
		return out.Write(ctx, table)
	})
	if err != nil {
		return err
	}
	return out.Close()
}

// ahead runs a visit of values on a goroutine of its own, a little ahead of their use.
func ahead[T any](ctx context.Context, each func(visit func(T) error) error) func(visit func(T) error) error {
	values := make(chan T, 2)
	var failure error
	go func() {
		defer close(values)
		failure = each(func(value T) error {
			select {
			case values <- value:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	}()
	return func(visit func(T) error) error {
		for value := range values {
			if err := visit(value); err != nil {
				return err
			}
		}
		return failure
	}
}

// interruptibly returns as soon as the context ends, since nothing stops a read of standard input.
func interruptibly(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
