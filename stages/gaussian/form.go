package gaussian

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/gaussian/structure"
)

// A form is how one covariance is written. It is held as a whole matrix, or else as its diagonal.
type form interface {
	show(values []float64) any
	read(tree any) ([]float64, error)
	// fit turns a mean scatter into the likeliest covariance of the form.
	fit(e *estimate)
	// chart gives member k's covariance as free numbers.
	chart(b *bank, k int) parameter.Block
}

// Each form knows the number of features.
type (
	matrixForm int
	listForm   int
	numberForm int
)

func formOf(s structure.Structure) form {
	switch {
	case s.Axes != structure.Identity:
		return matrixForm(s.Width)
	case s.Shape != structure.Identity:
		return listForm(s.Width)
	}
	return numberForm(s.Width)
}

func (f matrixForm) show(values []float64) any {
	return trees.Of(slices.Collect(slices.Chunk(values, int(f))))
}

func (f matrixForm) read(tree any) ([]float64, error) {
	width := int(f)
	var rows [][]float64
	if trees.Bind(tree, &rows) != nil || len(rows) != width || slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != width }) {
		return nil, plugins.Invalid("", `must be a %d × %[1]d matrix, as a list of rows; for a list of variances set covariance = "diagonal"`, width)
	}
	for i := range rows {
		for j := range i {
			if math.Abs(rows[i][j]-rows[j][i]) > 1e-6*math.Sqrt(rows[i][i]*rows[j][j]) {
				return nil, plugins.Invalid("", "must be symmetric, but [%d][%d] is %v and [%[2]d][%[1]d] is %[4]v", i, j, rows[i][j], rows[j][i])
			}
		}
	}
	return slices.Concat(rows...), nil
}

func (matrixForm) fit(*estimate) {}

func (matrixForm) chart(b *bank, k int) parameter.Block { return b.factorBlock(k) }

func (listForm) show(values []float64) any { return slices.Clone(values) }

func (f listForm) read(tree any) ([]float64, error) {
	var variances []float64
	if trees.Bind(tree, &variances) != nil || len(variances) != int(f) {
		return nil, plugins.Invalid("", "is diagonal, so it must be a list of %d variances", int(f))
	}
	return variances, nil
}

func (listForm) fit(*estimate) {}

func (f listForm) chart(b *bank, k int) parameter.Block { return b.variancesBlock(k, int(f)) }

func (numberForm) show(values []float64) any { return values[0] }

func (f numberForm) read(tree any) ([]float64, error) {
	var variance float64
	err := trees.Bind(tree, &variance)
	return slices.Repeat([]float64{variance}, int(f)), err
}

func (f numberForm) fit(e *estimate) {
	e.values = slices.Repeat([]float64{kernel.Sum(e.values) / float64(f)}, int(f))
	e.noise = slices.Repeat([]float64{kernel.Sum(e.noise) / float64(f)}, int(f))
}

func (numberForm) chart(b *bank, k int) parameter.Block { return b.variancesBlock(k, 1) }
