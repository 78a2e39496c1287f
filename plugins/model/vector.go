package model

import (
	"errors"

	"github.com/baum-pipelines/baum/plugins/parameter"
)

// A Smooth bank or model gives its free parameters as a vector. That speeds up EM, and gives standard errors.
type Smooth interface {
	// Vector has a number for each free parameter, or fails with [ErrNoVector] if some part has none.
	Vector() (parameter.Vector, error)
}

// A Differentiable [Single] makes its bank [Smooth].
type Differentiable interface {
	// Free lists the free parameters, each with its link.
	Free() []parameter.Number
	// Gradient sets dst to the slope of Σ weight·LogDensity along each of those, on its link's scale. The statistics
	// come from the present parameters.
	Gradient(dst, statistics []float64, weight float64)
}

// ErrNoVector says that a model is not [Smooth].
var ErrNoVector = errors.New("the model has a density that gives no gradient")

// Vector returns an estimator's free parameters.
func Vector(e Estimator) (parameter.Vector, error) {
	if smooth, ok := e.(Smooth); ok {
		return smooth.Vector()
	}
	return nil, ErrNoVector
}

// Vector implements [Smooth].
func (m *rowModel) Vector() (parameter.Vector, error) { return Vector(m.Bank) }

// Vector implements [Smooth].
func (b *singles) Vector() (v parameter.Vector, err error) {
	for k := 0; k < b.Size && !b.frozen; k++ {
		member, ok := b.members[k].(Differentiable)
		if !ok {
			return nil, ErrNoVector
		}
		v = append(v, parameter.Block{
			Size: len(member.Free()),
			Get: func(x []float64) {
				for i, number := range member.Free() {
					x[i] = number.Free(*number.Value)
				}
			},
			Set: func(x []float64) error {
				for i, number := range member.Free() {
					*number.Value = number.Bound(x[i])
				}
				return b.members[k].Prepare()
			},
			Gradient: func(dst, statistics []float64) {
				own := statistics[k*b.stride:][:b.stride]
				member.Gradient(dst, own[1:], own[0])
			},
		})
	}
	return v, nil
}
