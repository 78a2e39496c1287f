package square

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// scatterOf returns the scatter of some random rows.
func scatterOf(rows, n int) *mat.SymDense {
	random, x := rand.New(rand.NewPCG(uint64(rows), uint64(n))), mat.NewDense(n, rows, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, x)
	var scatter mat.SymDense
	scatter.SymOuterK(1, x)
	return &scatter
}

func flat(m mat.Matrix) []float64 { return mat.DenseCopyOf(m).RawMatrix().Data }

func same(t *testing.T, what string, got []float64, want mat.Matrix) {
	t.Helper()
	rows, cols := want.Dims()
	if !mat.EqualApprox(mat.NewDense(rows, cols, got), want, 1e-8) {
		t.Errorf("%s of width %d differs from gonum's", what, rows)
	}
}

func TestAlgebraAgreesWithGonum(t *testing.T) {
	for _, n := range []int{1, 3, 31, 32, 33, 70} {
		scatter := scatterOf(2*n+3, n)
		var want mat.Cholesky
		var lower mat.TriDense
		var inverse, product mat.Dense
		want.Factorize(scatter)
		want.LTo(&lower)
		if err := inverse.Inverse(scatter); err != nil {
			t.Fatal(err)
		}
		product.Product(&lower, scatter, lower.T())

		factor := Cholesky(flat(scatter), nil, n)
		same(t, "the factor", factor, &lower)
		same(t, "the inverse", Inverse(factor, n), &inverse)
		same(t, "the congruent matrix", Congruent(factor, flat(scatter), n), &product)
		product.Mul(lower.T(), scatter)
		half := LowerProduct(flat(lower.T()), flat(scatter), n)
		same(t, "the lower product", Mirror(half, n), mat.NewDense(n, n, Mirror(flat(&product), n)))
		if got := 2 * HalfLogDeterminant(factor, n); math.Abs(got-want.LogDet()) > 1e-9 {
			t.Errorf("the log-determinant is %v, want %v", got, want.LogDet())
		}
		if Cholesky(flat(scatter), slices.Repeat([]float64{-1e4}, n), n) != nil {
			t.Error("an indefinite matrix has a factor")
		}
	}
}

func TestClipRaisesEigenvaluesToTheFloor(t *testing.T) {
	const floor = 30
	for _, shape := range [][2]int{{40, 4}, {2, 5}, {12, 70}, {60, 70}} {
		n, scatter := shape[1], scatterOf(shape[0], shape[1])
		var eigen mat.EigenSym
		var vectors, want mat.Dense
		eigen.Factorize(scatter, true)
		eigen.VectorsTo(&vectors)
		values := eigen.Values(nil)
		for i := range values {
			values[i] = max(values[i], floor)
		}
		want.Product(&vectors, mat.NewDiagDense(n, values), vectors.T())
		same(t, "the clipped matrix", Clip(flat(scatter), slices.Repeat([]float64{floor}, n)), &want)
	}
}

func TestDiagonalizeKeepsSmallEigenvaluesBesideLargeOnes(t *testing.T) {
	const n = 5
	units := FromDiagonal([]float64{1e-9, 1, 1e9, 1e-4, 1e4})
	covariance := Congruent(units, flat(scatterOf(20, n)), n)
	got := 0.0
	for _, value := range Diagonalize(covariance, Identity(n), n) {
		got += math.Log(value) / 2
	}
	if want := HalfLogDeterminant(Cholesky(covariance, nil, n), n); math.Abs(got-want) > 1e-10 {
		t.Errorf("the eigenvalues give a half log-determinant of %v, want %v", got, want)
	}
}

func TestEliminateLeavesAnUndeterminedUnknownAtZero(t *testing.T) {
	system := kernel.Dense([]float64{2, 2, 0, 6, 2, 2, 0, 6, 0, 0, 4, 2}, 3, 4)
	Eliminate(system, 3)
	if got := []float64{system.At(0, 3), system.At(1, 3), system.At(2, 3)}; !slices.Equal(got, []float64{3, 0, 0.5}) {
		t.Error("the solution is", got)
	}
}
