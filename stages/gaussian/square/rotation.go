package square

import "math"

// A Rotation turns axis I toward axis J.
type Rotation struct {
	I, J     int
	Cos, Sin float64
}

// By returns the rotation by an angle.
func By(i, j int, angle float64) Rotation {
	sin, cos := math.Sincos(angle)
	return Rotation{i, j, cos, sin}
}

// Halving returns the rotation by half the angle of the point (x, y), for y other than 0.
func Halving(i, j int, x, y float64) Rotation {
	length := math.Hypot(x, y)
	if x < 0 {
		cotangent := y / (length - x)
		sin := 1 / math.Sqrt(1+cotangent*cotangent)
		return Rotation{i, j, cotangent * sin, sin}
	}
	tangent := y / (length + x)
	cos := 1 / math.Sqrt(1+tangent*tangent)
	return Rotation{i, j, cos, tangent * cos}
}

// Rows sets m to R·m.
func (r Rotation) Rows(m []float64, n int) {
	first, second := m[r.I*n:][:n], m[r.J*n:][:n]
	for d, a := range first {
		b := second[d]
		first[d] = r.Cos*a + r.Sin*b
		second[d] = r.Cos*b - r.Sin*a
	}
}

// Both sets m to R·m·Rᵀ.
func (r Rotation) Both(m []float64, n int) {
	r.Rows(m, n)
	for at := 0; at < len(m); at += n {
		a, b := m[at+r.I], m[at+r.J]
		m[at+r.I] = r.Cos*a + r.Sin*b
		m[at+r.J] = r.Cos*b - r.Sin*a
	}
}

// Diagonalize turns some axes, which are rows, into the nearest eigenvectors of a covariance, and returns its
// eigenvalues. Jacobi's method keeps the small ones exact beside large ones, as features in different units need.
func Diagonalize(covariance, axes []float64, n int) []float64 {
	const mostSweeps, negligible = 50, 1e-13
	m := Congruent(axes, covariance, n)
	for range mostSweeps {
		turned := false
		for i := range n {
			for j := i + 1; j < n; j++ {
				first, second, cross := m[i*n+i], m[j*n+j], m[i*n+j]
				if !(math.Abs(cross) > negligible*math.Sqrt(math.Abs(first))*math.Sqrt(math.Abs(second))) {
					continue
				}
				r := Halving(i, j, math.Abs(first-second), 2*cross*math.Copysign(1, first-second))
				r.Both(m, n)
				r.Rows(axes, n)
				m[i*n+j], m[j*n+i] = 0, 0
				turned = true
			}
		}
		if !turned {
			break
		}
	}
	return Diagonal(m, n)
}
