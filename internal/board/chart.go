package board

import (
	"fmt"
	"slices"
)

// bar is one value of a chart. The policy forbids inline styles, so bars are
// SVG rectangles whose attributes are percentages.
type bar struct {
	Name, Label string
	Value       float64
	// share is of the largest value.
	share float64
}

func scaled(bars []bar) []bar {
	var largest float64
	for _, b := range bars {
		largest = max(largest, b.Value)
	}
	for i, b := range bars {
		if b.Value > 0 {
			bars[i].share = max(b.Value/largest, 0.01)
		}
	}
	return bars
}

// Length is for a bar that lies down.
func (b bar) Length() string { return percent(100 * b.share) }

func percent(value float64) string { return fmt.Sprintf("%.2f%%", value) }

// columns is a chart of bars that stand up, one for each day.
type columns struct {
	ID, Title, Total string
	Bars             []bar
}

// Flat reports whether there is no bar to see.
func (c columns) Flat() bool {
	return !slices.ContainsFunc(c.Bars, func(b bar) bool { return b.Value > 0 })
}

type column struct {
	bar
	X, Middle, Width, Y, Height string
	// Named and Labelled say which texts there is room for.
	Named, Labelled bool
}

// Columns lays the bars out, with room above for their values and below for their names.
func (c columns) Columns() []column {
	const floor, tallest, roomFor = 86.0, 72.0, 8
	slot, every := 100/float64(len(c.Bars)), (len(c.Bars)+roomFor-1)/roomFor
	laid := make([]column, len(c.Bars))
	for i, b := range c.Bars {
		left := slot * float64(i)
		laid[i] = column{
			bar: b, X: percent(left + slot*0.2), Middle: percent(left + slot/2), Width: percent(slot * 0.6),
			Y: percent(floor - tallest*b.share), Height: percent(tallest * b.share),
			Named: i%every == every/2, Labelled: b.share == 1 || b.share > 0 && every == 1,
		}
	}
	return laid
}
