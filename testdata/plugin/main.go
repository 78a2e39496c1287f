// Command plugin adds a block of every kind, and has faults on request.
package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/baum-pipelines/baum/engine/cli"
	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages"
	"github.com/baum-pipelines/baum/stages/hmm"
)

func main() {
	_ = os.WriteFile("pid", []byte(strconv.Itoa(os.Getpid())), 0o600)
	cli.Main(stages.All(
		plugins.Declare("source", "words", "Numbers between blanks, labelled by their parity.", readWords),
		data.DeclareTransform("log", "Takes logarithms.", func(context.Context, *data.Input) (logarithm, data.Traits, error) {
			return logarithm{}, data.Traits{}, nil
		}),
		model.Declare[unitArguments]("unit", "A Gaussian of variance 1."),
		model.Declare[chainArguments]("chain", "A whole family."),
		plugins.Declare("decision", "contrary", "Picks the least likely class.", contrary),
	))
}

type wordsArguments struct {
	Path string `baum:"path,required"`
}

func (a *wordsArguments) Reads(dir string) ([]plugins.File, error) {
	return plugins.FindFiles(dir, a.Path)
}

func readWords(_ context.Context, run *plugins.Run, a *wordsArguments) (data.Result, error) {
	text, err := os.ReadFile(plugins.Resolve(run.Dir, a.Path))
	if err != nil {
		return data.Result{}, err
	}
	words := strings.Fields(string(text))
	set, parity := data.Set{Features: data.NumberFeatures("x")}, data.NewText("parity", []string{"even", "odd"}, len(words))
	for i, word := range words {
		number, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			return data.Result{}, err
		}
		set.Values, parity.Integers[i] = append(set.Values, float64(number)), number&1
	}
	origin := data.NewOrigin(len(words), parity)
	origin.SetLabel(parity)
	return origin.Adopt(set).Result(), nil
}

type logarithm struct{}

func (logarithm) Apply(_ context.Context, s *data.Set) (*data.Set, error) {
	next := s.Recast(s.Features)
	for row := range s.Rows() {
		next.Row(row)[0] = math.Log(s.Row(row)[0])
	}
	return next, nil
}

type unitArguments struct {
	Fault string `baum:"fault"`
}

func (a *unitArguments) NewBank(shape model.Shape) (model.Bank, error) {
	return model.NewBank(shape, func() model.Single { return &unit{fault: a.Fault} })
}

type unit struct {
	Mean  float64 `baum:"mean"`
	fault string
}

func (*unit) Prepare() error                                         { return nil }
func (*unit) StatisticsSize() int                                    { return 1 }
func (*unit) Accumulate(x []float64, weight float64, sums []float64) { sums[0] += weight * x[0] }
func (u *unit) Maximize(sums []float64, weight float64)              { u.Mean = sums[0] / weight }
func (u *unit) Draw(random *rand.Rand, x []float64)                  { x[0] = u.Mean + random.NormFloat64() }

func (u *unit) LogDensity(x []float64) float64 {
	switch u.fault {
	case "crash":
		fmt.Fprintln(os.NewFile(2, "stderr"), "out of luck")
		os.Exit(1)
	case "hang":
		_ = os.WriteFile("hanging", nil, 0o600)
		time.Sleep(time.Hour)
	case "nan":
		return math.NaN()
	}
	return -(x[0]-u.Mean)*(x[0]-u.Mean)/2 - math.Log(2*math.Pi)/2
}

// chainArguments make a family, which brings its own E-step; here it borrows the HMM's.
type chainArguments struct {
	Emission *model.Definition `baum:"emission,required"`
}

func (a *chainArguments) NewModel(shape model.Shape) (model.Model, error) {
	return (&hmm.Arguments{States: 2.0, Emission: a.Emission}).NewModel(shape)
}

func contrary(ctx context.Context, run *plugins.Run, a *model.On) (data.TableResult, error) {
	trained, d, err := a.Prepare(ctx, run.Registry)
	if err != nil {
		return data.TableResult{}, err
	}
	table := trained.NewTable(d, false)
	predictions := table.AddText("prediction", trained.Classes).Integers
	err = trained.Score(ctx, d, true, func(chunk *model.Chunk, scores kernel.Matrix) {
		chunk.EachLine(func(line, _, at int) {
			if scores.At(1, line) < scores.At(0, line) {
				predictions[at] = 1
			}
		})
	})
	return table.Result(), err
}
