package draft

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// timeline lists the rows of each sequence in order of time.
func (d *draft) timeline() [][]int {
	if d.sorted != nil {
		return d.sorted
	}
	d.sorted = series(d.the(sequence), d.rows())
	if c := d.the(order); c != nil && c.complete() {
		clocks := c.clocks()
		if i := slices.IndexFunc(clocks, func(k clock) bool { return k.reading == d.Dates }); i >= 0 {
			for _, rows := range d.sorted {
				slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(clocks[i].times[a], clocks[i].times[b]) })
			}
		}
	}
	return d.sorted
}

// wanders reports whether a column's steps are small beside its spread, as a random walk's are. The mean square of a
// step is twice the variance for independent rows, and about 6/n of it for a walk of n.
func (d *draft) wanders(c *column) bool {
	var squares, steps float64
	for _, rows := range d.timeline() {
		for i := 1; i < len(rows); i++ {
			if step := c.number(rows[i]) - c.number(rows[i-1]); !math.IsNaN(step) {
				squares += step * step
				steps++
			}
		}
	}
	length := steps / float64(len(d.timeline()))
	return squares/steps < c.variance*min(0.7, 40/length)
}

// findPrices replaces prices by their returns. A price never comes back to a level, so states of it would only be periods.
func (d *draft) findPrices() error {
	prices, err := d.pick("returns", d.returns...)
	if err != nil {
		return err
	}
	if !d.given("returns") && d.serial() {
		prices = d.guessPrices()
	}
	for _, c := range prices {
		if c.role != feature || !c.numeric() || c.least <= 0 {
			return fmt.Errorf("--returns names %q, which must be a feature whose values are all above 0", c.name)
		}
		c.fits("gaussian", "prices, so their log returns are modelled (--returns '' keeps the levels)")
		c.suffix = "_log_return"
		c.expression = fmt.Sprintf("log(row[%s] / previous[%[1]s])", literal(c.name))
	}
	return nil
}

func (d *draft) guessPrices() []*column {
	walks := where(d.with(feature), func(c *column) bool { return c.numeric() && c.least > 0 && !c.hasLevels() && d.wanders(c) })
	d.walks = where(walks, func(c *column) bool { return !c.called(priceName) })
	closes := where(walks, func(c *column) bool { return c.called(closeName) })
	if len(closes) == 0 {
		return where(walks, func(c *column) bool { return c.called(priceName) })
	}
	if d.given("features") {
		return where(walks, func(c *column) bool { return c.called(priceName) || c.called(quoteName) && !c.whole })
	}
	if better := where(closes, func(c *column) bool { return c.called(adjusted) }); len(better) > 0 {
		closes = better
	}
	for _, c := range d.with(feature) {
		if c.called(quoteName) && !slices.Contains(closes, c) {
			c.is(leftOut, "the closing price stands for the whole quote")
		}
	}
	return closes
}
