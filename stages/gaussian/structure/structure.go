// Package structure owns what the covariances of a mixture's components may have in common: the fourteen structures of
// Celeux and Govaert, each with its count of parameters, its M-step from scatter matrices, and its free numbers.
//
// A covariance is a whole matrix, or only its diagonal if the axes are those of the features.
package structure

// A Structure writes each covariance as Σ = λ·Dᵀ·A·D, with a volume λ, a diagonal shape A whose determinant is 1, and
// orthogonal axes, the rows of D.
type Structure struct {
	Volume, Shape, Axes Freedom
	Width               int
}

// A Freedom is a letter of a structure's name.
type Freedom byte

// A part is the identity, equal among the siblings, or varies among them.
const (
	Identity Freedom = 'I'
	Equal    Freedom = 'E'
	Varying  Freedom = 'V'
)

// Named returns the structure that has a name such as VEV.
func Named(name string, width int) Structure {
	return Structure{Freedom(name[0]), Freedom(name[1]), Freedom(name[2]), width}
}

func (s Structure) String() string {
	return string([]byte{byte(s.Volume), byte(s.Shape), byte(s.Axes)})
}

// Has reports whether some part has a freedom.
func (s Structure) Has(f Freedom) bool { return s.Volume == f || s.Shape == f || s.Axes == f }

// Tied reports whether siblings have one covariance.
func (s Structure) Tied() bool { return !s.Has(Varying) }

// Coupled reports whether siblings share some parts, and not others.
func (s Structure) Coupled() bool { return s.Has(Equal) && s.Has(Varying) }

// OnlyTurns reports whether siblings differ in their axes alone, which no lack of rows can collapse.
func (s Structure) OnlyTurns() bool {
	return s.Axes == Varying && s.Volume == Equal && s.Shape == Equal
}

// All returns the structure of the same form whose parts are all Equal, or all Varying.
func (s Structure) All(to Freedom) Structure {
	for _, f := range []*Freedom{&s.Volume, &s.Shape, &s.Axes} {
		if *f != Identity {
			*f = to
		}
	}
	return s
}

// Span counts the rows beyond one that a covariance can flatten itself on.
func (s Structure) Span() int {
	if s.Axes == Identity || s.Coupled() && s.Shape == Equal {
		return 1
	}
	return s.Width
}

// Count counts the free parameters of some siblings' covariances.
func (s Structure) Count(siblings int) int {
	return s.Volume.copies(siblings) + s.Shape.copies(siblings)*(s.Width-1) + s.Axes.copies(siblings)*s.angles()
}

func (s Structure) angles() int { return s.Width * (s.Width - 1) / 2 }

// copies counts how often some siblings hold a part.
func (f Freedom) copies(siblings int) int {
	switch f {
	case Equal:
		return 1
	case Varying:
		return siblings
	}
	return 0
}

// copyOf says which of those is sibling k's.
func (f Freedom) copyOf(k int) int {
	if f == Varying {
		return k
	}
	return 0
}
