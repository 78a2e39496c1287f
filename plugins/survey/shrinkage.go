package survey

import "context"

// Shrinkage is what classes with few rows borrow from each other. Pilots choose it once, from the groups of rows that
// initialize each class's model.
type Shrinkage struct {
	ClassRows []float64        `baum:"class_rows,required"` // the weight of each class that the model holds
	Pilots    map[string]Pilot // by density; nil once they have chosen
	Pulls     map[string]Pull  `baum:"pulls"` // by density
}

// A Pilot chooses the pull of one density.
type Pilot interface {
	// Needed reports whether a class has few rows.
	Needed() bool
	// Choose follows the initialization of the classes' models, in the order in which they were built.
	Choose(ctx context.Context) (Pull, error)
}

// A Pull draws a density's covariances toward a target.
type Pull struct {
	Target      []float64 `baum:"target"`
	Rows        float64   `baum:"rows"`        // that the target counts for, in each covariance
	Below       float64   `baum:"below"`       // Classes with this many rows or more are left alone.
	Covariances float64   `baum:"covariances"` // of each class
}

// ForClasses returns the space of some consecutive ones among its classes.
func (s *Space) ForClasses(first, count int) *Space {
	if s.Shrinkage == nil {
		return s
	}
	space, own := *s, *s.Shrinkage
	own.ClassRows = own.ClassRows[first:][:count]
	space.Shrinkage = &own
	return &space
}

// Share says how much of a class's covariance is a target's, if its components have equal rows. Of several densities, it
// gives the most.
func (s *Shrinkage) Share(class int) float64 {
	if s == nil {
		return 0
	}
	most, rows := 0.0, s.ClassRows[class]
	for _, p := range s.Pulls {
		if rows < p.Below {
			most = max(most, p.Rows/(p.Rows+rows/p.Covariances))
		}
	}
	return most
}
