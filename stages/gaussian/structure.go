package gaussian

// A structure says what the covariances of siblings have in common. Each is Σ = λ·D·A·Dᵀ, with a volume λ, a diagonal
// shape A whose determinant is 1, and orthogonal axes D.
type structure struct{ volume, shape, axes freedom }

// A freedom is a letter of a structure's name.
type freedom byte

const (
	identity freedom = 'I'
	equal    freedom = 'E'
	varying  freedom = 'V'
)

var plainNames = map[string]string{Full: "VVV", Diagonal: "VVI", Spherical: "VII", Tied: "EEE"}

func (a *Arguments) structure() structure {
	name := plainNames[a.Covariance]
	return structure{freedom(name[0]), freedom(name[1]), freedom(name[2])}
}

func (s structure) has(f freedom) bool { return s.volume == f || s.shape == f || s.axes == f }

// tied reports whether siblings have one covariance.
func (s structure) tied() bool { return !s.has(varying) }

// copies counts how often some siblings hold a part.
func (f freedom) copies(siblings int) int {
	switch f {
	case equal:
		return 1
	case varying:
		return siblings
	}
	return 0
}

// count counts the free parameters of some siblings' covariances.
func (s structure) count(siblings, width int) int {
	return s.volume.copies(siblings) + s.shape.copies(siblings)*(width-1) + s.axes.copies(siblings)*width*(width-1)/2
}

func (s structure) form(width int) form {
	switch {
	case s.axes != identity:
		return matrixForm(width)
	case s.shape != identity:
		return listForm(width)
	}
	return numberForm(width)
}
