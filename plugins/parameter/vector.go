package parameter

import "slices"

// A Vector is a model's free parameters as unconstrained numbers, each on a scale of about 1. It is a chart around the
// parameters that the model had when it was made: a probability that was 0 then is no part of it.
type Vector []Block

// A Block is some consecutive numbers of a vector.
type Block struct {
	Size int
	// Get reads the model's present parameters into x.
	Get func(x []float64)
	// Set writes them. Numbers past a floor or a bound go to it.
	Set func(x []float64) error
	// Gradient sets dst to the slope of EM's objective, given the statistics of an E-step at the present parameters.
	// By Fisher's identity, that is the slope of what the M-step maximizes.
	Gradient func(dst, statistics []float64)
}

// Len counts the numbers.
func (v Vector) Len() (total int) {
	for _, b := range v {
		total += b.Size
	}
	return total
}

// Get returns the present numbers.
func (v Vector) Get() []float64 {
	return v.fill(func(b Block, dst []float64) { b.Get(dst) })
}

// Gradient returns the slope along each number.
func (v Vector) Gradient(statistics []float64) []float64 {
	return v.fill(func(b Block, dst []float64) { b.Gradient(dst, statistics) })
}

func (v Vector) fill(read func(b Block, dst []float64)) []float64 {
	all, at := make([]float64, v.Len()), 0
	for _, b := range v {
		read(b, all[at:][:b.Size])
		at += b.Size
	}
	return all
}

// Set changes the model. After an error, the model is unusable until a Set succeeds.
func (v Vector) Set(x []float64) error {
	for _, b := range v {
		if err := b.Set(x[:b.Size]); err != nil {
			return err
		}
		x = x[b.Size:]
	}
	return nil
}

// At is the vector of a part whose statistics start at an offset within its owner's.
func (v Vector) At(offset int) Vector {
	moved := slices.Clone(v)
	for i, b := range v {
		moved[i].Gradient = func(dst, statistics []float64) { b.Gradient(dst, statistics[offset:]) }
	}
	return moved
}

// Then has Set end by calling a function, which derives what depends on the parameters.
func (v Vector) Then(derive func()) Vector {
	return append(slices.Clip(v), Block{
		Get: func([]float64) {}, Gradient: func(_, _ []float64) {},
		Set: func([]float64) error {
			derive()
			return nil
		},
	})
}
