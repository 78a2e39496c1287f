package square

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// Clip raises to 1 the eigenvalues of S relative to F = diag(least). Those can span more than a float64 resolves, so it
// works relative to S + F = LLᵀ: there F has eigenvalues g in [0, 1] and S has 1 − g, which becomes the larger of the two.
func Clip(s, least []float64) []float64 {
	n := len(least)
	if root := thinRoot(s, least); root.Data != nil {
		return clipThin(root, least)
	}
	factor := Cholesky(s, least, n)
	if factor == nil {
		return s
	}
	root := kernel.Dense(InvertLower(factor, n), n, n) // L⁻¹√F
	for d, v := range least {
		deviation := math.Sqrt(v)
		for i := d; i < n; i++ {
			root.Data[i*n+d] *= deviation
		}
	}
	eigenvalues, vectors := eigen(Gram(root), n)
	clipped, direction := slices.Clone(s), make([]float64, n)
	for e, g := range eigenvalues {
		if g <= 0.5 {
			continue
		}
		for i := range direction {
			direction[i] = Dot(factor[i*n:][:i+1], vectors[e*n:])
			AddScaled(clipped[i*n:], (2*g-1)*direction[i], direction[:i+1])
		}
	}
	return Mirror(clipped, n)
}

// eigen may overwrite a symmetric matrix. Its eigenvectors are rows. It finds no eigenvalues if it fails.
func eigen(m []float64, n int) (values, vectors []float64) {
	const narrow = 8
	if n <= narrow {
		vectors = Identity(n)
		return Diagonalize(m, vectors, n), vectors
	}
	values, work := make([]float64, n), make([]float64, 3*n)
	if !(gonum.Implementation{}).Dsyev(lapack.EVCompute, blas.Upper, n, m, n, values, work, len(work)) {
		return nil, nil
	}
	return values, Transpose(m, n)
}

// thinRoot returns U with UᵀU = S relative to F, by pivoted Cholesky steps, if S is wide, has few dimensions, and is not
// so far above F that rounding hides them.
func thinRoot(s, least []float64) kernel.Matrix {
	const wide, highest, negligible = 64, 1e4, 1e-9
	n := len(least)
	if n < wide || !(slices.Min(least) > 0) {
		return kernel.Matrix{}
	}
	deviations, left := make([]float64, n), Diagonal(s, n)
	for d, v := range least {
		deviations[d] = math.Sqrt(v)
		left[d] /= v
	}
	root := kernel.Matrix{Data: []float64{}, Cols: n, Stride: n}
	for most := slices.Max(left); most > negligible; most = slices.Max(left) {
		if most > highest || root.Rows > n/2 {
			return kernel.Matrix{}
		}
		pivot, row := slices.Index(left, most), make([]float64, n)
		for d := range row {
			row[d] = s[pivot*n+d] / deviations[pivot] / deviations[d]
		}
		for i := range root.Rows {
			AddScaled(row, -root.At(i, pivot), root.Row(i))
		}
		for d := range row {
			row[d] /= math.Sqrt(most)
			left[d] -= row[d] * row[d]
		}
		root.Data = append(root.Data, row...)
		root.Rows++
	}
	return root
}

// clipThin is F + √F·Σ (1 − 1/λ)·Uᵀe·eᵀU·√F, over the eigenvectors e of U·Uᵀ whose λ is above 1.
func clipThin(root kernel.Matrix, least []float64) []float64 {
	n, rank := root.Cols, root.Rows
	if rank == 0 {
		return FromDiagonal(least)
	}
	eigenvalues, vectors := eigen(Gram(root), rank)
	directions, direction := kernel.NewMatrix(n, kernel.Padded(rank)), make([]float64, n)
	for e, value := range eigenvalues {
		if value <= 1 {
			continue
		}
		clear(direction)
		for i, v := range vectors[e*rank:][:rank] {
			AddScaled(direction, v, root.Row(i))
		}
		for d, v := range direction {
			directions.Set(d, e, v*math.Sqrt(least[d]*(1-1/value)))
		}
	}
	clipped := Gram(directions)
	for d, v := range least {
		clipped[d*n+d] += v
	}
	return clipped
}
