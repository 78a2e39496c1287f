package data

import (
	"context"
	"fmt"
	"time"
)

// timeUnits are the units that convert into each other.
var timeUnits = map[string]time.Duration{
	"nanoseconds": time.Nanosecond, "microseconds": time.Microsecond, "milliseconds": time.Millisecond,
	"seconds": time.Second, "days": 24 * time.Hour,
}

// TimeUnit names what a feature of this type counts, or is "" for a type that is no date, time or duration.
func (t Type) TimeUnit() string {
	switch t.Kind {
	case Date:
		return "days"
	case Time:
		return "seconds"
	}
	for name, tick := range timeUnits {
		if tick == t.Tick {
			return name
		}
	}
	return ""
}

// Tick is the time that a feature counts in, or 0.
func (f Feature) Tick() time.Duration { return timeUnits[f.Unit] }

// newConverter returns a function that puts a value in the wanted unit. It is nil where the units agree, or one is not known.
func newConverter(have, want Feature) (coder, error) {
	if have.Unit == want.Unit || have.Unit == "" || want.Unit == "" {
		return nil, nil
	}
	from, to := have.Tick(), want.Tick()
	switch {
	case from == 0 || to == 0:
		return nil, fmt.Errorf("the column %q is in %q, but the model learnt it in %q; convert it", have.Name, have.Unit, want.Unit)
	case from > to:
		return func(value float64) float64 { return value * float64(from/to) }, nil
	}
	return func(value float64) float64 { return value / float64(to/from) }, nil
}

// InTheirUnits gives each of some features of numbers the unit that the set has it in.
func (s *Set) InTheirUnits(features []Feature) []Feature {
	units := map[string]string{}
	for _, f := range s.Features {
		units[f.Name] = f.Unit
	}
	measured := make([]Feature, len(features))
	for d, f := range features {
		measured[d] = f
		if len(f.Symbols) == 0 {
			measured[d].Unit = units[f.Name]
		}
	}
	return measured
}

// Measure is [Set.Column] as rules and formulas see it: a duration counts seconds, whatever its file counted.
func (s *Set) Measure(ctx context.Context, name string) (*Column, error) {
	c, err := s.Column(ctx, name)
	if err != nil {
		return nil, err
	}
	if d := Match(c.Name, FeatureNames(s.Features)); d >= 0 && c.Tick == 0 {
		return c.inSeconds(s.Features[d].Tick()), nil
	}
	return c.inSeconds(c.Tick), nil
}

func (c *Column) inSeconds(tick time.Duration) *Column {
	if tick == 0 || tick >= time.Second || c.Kind != Number && c.Kind != Integer {
		return c
	}
	seconds := NewColumn(c.Name, Type{}, max(len(c.Numbers), len(c.Integers)))
	for row := range seconds.Numbers {
		seconds.Numbers[row] = c.Number(row) / float64(time.Second/tick)
	}
	return seconds
}
