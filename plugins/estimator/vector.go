package estimator

import (
	"errors"

	"github.com/baum-pipelines/baum/plugins/parameter"
)

// A Smooth bank or model gives its free parameters as a vector. That speeds up EM, and gives standard errors.
type Smooth interface {
	// Vector has a number for each free parameter, or fails with [ErrNoVector] if some part has none.
	Vector() (parameter.Vector, error)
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
