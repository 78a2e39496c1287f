package gaussian

import (
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// parameters is the form that users give and see.
type parameters struct {
	Mean       any        `baum:"mean"`
	Lags       []any      `baum:"lags"`
	Covariance any        `baum:"covariance"`
	Guard      *guard     `baum:"_guard"`
	Constants  []constant `baum:"_constants"`
}

func (b *bank) Parameters(k int) map[string]any {
	m := b.members[k]
	all := map[string]any{"mean": slices.Clone(m.mean), "covariance": b.form.show(m.spread.values)}
	if b.span > b.width {
		b.showCoefficients(kernel.Dense(m.coefficients, b.width, b.regression.Len()), all)
	}
	if m.spread.guard.Raises > 0 || m.spread.guard.Structure != "" {
		all["_guard"] = trees.Of(m.spread.guard)
	}
	if len(b.constants) > 0 {
		all["_constants"] = trees.Of(b.constants)
	}
	return all
}

func (b *bank) showCoefficients(coefficients kernel.Matrix, all map[string]any) {
	r := b.regression
	mean := r.written.NewCoefficients(b.width)
	mean.Standard.CopyFrom(coefficients)
	for d := range b.width {
		mean.Settle(d)
	}
	all["mean"] = mean.Standard.Data
	if r.written.Len() > 1 {
		all["mean"] = mean.Tree(0, b.width)
	}
	var lags []any
	for lag := range r.lags {
		matrix := zeros(b.width, b.width)
		matrix.CopyFrom(b.lag(coefficients, lag))
		lags = append(lags, matrixForm(b.width).show(matrix.Data))
	}
	if lags != nil {
		all["lags"] = lags
	}
}

// lag views the coefficients of one earlier row.
func (b *bank) lag(coefficients kernel.Matrix, lag int) kernel.Matrix {
	return coefficients.ColRange(b.regression.written.Len()+lag*b.width, b.width)
}

func (b *bank) SetParameters(k int, tree map[string]any) error {
	var p parameters
	if err := trees.Bind(tree, &p); err != nil {
		return err
	}
	b.version++
	if slices.ContainsFunc(p.Constants, func(c constant) bool { return c.Feature < 0 || c.Feature >= b.width }) {
		return plugins.Invalid("_constants", "names a feature that the model lacks")
	}
	if p.Constants != nil {
		b.constants, b.inherited = p.Constants, p.Constants
	}
	if err := b.giveMean(k, p); err != nil || p.Covariance == nil {
		return err
	}
	values, err := b.form.read(p.Covariance)
	if err != nil {
		return blame.Under("covariance", err)
	}
	s := newSpread(values, b.width, b.full)
	if s == nil {
		return plugins.Invalid("covariance", "must be positive definite: every variance above 0, and no feature a sum of others")
	}
	if p.Guard != nil && (p.Guard.Floor == nil || len(p.Guard.Floor) == b.width) {
		s.guard = *p.Guard
	}
	b.setSpread(k, s)
	return nil
}

func (b *bank) giveMean(k int, p parameters) error {
	if p.Lags != nil && (b.regression == nil || b.regression.lags == 0) {
		return plugins.Invalid("lags", "is no parameter of this model; set the argument lags to their number")
	}
	if b.regression != nil {
		return b.giveCoefficients(k, p)
	}
	if p.Mean == nil {
		return nil
	}
	mean, err := b.readRow(p.Mean, "mean")
	if err == nil {
		b.members[k].mean = mean
		b.prepare(k)
	}
	return err
}

func (b *bank) readRow(tree any, path string) ([]float64, error) {
	var row []float64
	if err := trees.Bind(tree, &row); err != nil {
		return nil, blame.Under(path, err)
	}
	if len(row) != b.width || slices.ContainsFunc(row, func(v float64) bool { return math.Abs(v) > 1e100 }) {
		return nil, plugins.Invalid(path, "must be %d finite numbers, one for each feature; it has %d", b.width, len(row))
	}
	return row, nil
}

// giveCoefficients also gives the shared ones to the member's siblings.
func (b *bank) giveCoefficients(k int, p parameters) error {
	r := b.regression
	given := kernel.Dense(slices.Clone(b.members[k].coefficients), b.width, r.Len())
	if err := b.readMean(p.Mean, given.Narrow(r.written.Len())); err != nil {
		return err
	}
	if p.Lags != nil && len(p.Lags) != r.lags {
		return plugins.Invalid("lags", "must be a list of %d matrices, the latest row's first; it has %d", r.lags, len(p.Lags))
	}
	for lag, matrix := range p.Lags {
		rows, _ := trees.Items(matrix)
		if len(rows) != b.width {
			return plugins.Invalid(fmt.Sprintf("lags[%d]", lag), "must be a %d × %[1]d matrix, as a list of rows", b.width)
		}
		for d, tree := range rows {
			row, err := b.readRow(tree, fmt.Sprintf("lags[%d][%d]", lag, d))
			if err != nil {
				return err
			}
			copy(b.lag(given, lag).Row(d), row)
		}
	}
	b.members[k].coefficients = given.Data
	for sibling, end := b.familyOf(k); sibling < end; sibling++ {
		own := kernel.Dense(slices.Clone(b.members[sibling].coefficients), b.width, r.Len())
		for _, j := range r.starting.shared {
			own.ColRange(j, 1).CopyFrom(given.ColRange(j, 1))
		}
		b.setCoefficients(sibling, own.Data)
		b.prepare(sibling)
	}
	return nil
}

// readMean also takes a plain mean where it follows covariates, as that of all covariates.
func (b *bank) readMean(tree any, dst kernel.Matrix) error {
	if tree == nil {
		return nil
	}
	if _, isList := trees.Items(tree); isList || dst.Cols == 1 {
		mean, err := b.readRow(tree, "mean")
		if err == nil {
			dst.Fill(0)
			dst.Narrow(1).CopyFrom(kernel.Dense(mean, b.width, 1))
		}
		return err
	}
	mean := b.regression.written.NewCoefficients(b.width)
	mean.Standard.CopyFrom(dst)
	for d := range b.width {
		mean.Settle(d)
	}
	err := mean.Give(tree, "mean", 0, b.width)
	dst.CopyFrom(mean.Standard)
	return err
}
