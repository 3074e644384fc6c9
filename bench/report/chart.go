package report

import (
	"fmt"
	"slices"
	"strings"
)

type bar struct {
	id    ID
	label string
	// ours tells the product's bars from those that it is compared with.
	ours bool
}

var chartGroups = []struct {
	title string
	bars  []bar
}{
	{"Straight at one process", []bar{
		{Wins.Ceiling(), "Empty Fiber handler", false},
		{SoldOut, "Sold-out answers", true},
		{Wins, "Stored wins", true},
		{Baseline, "One SQL transaction each", false},
	}},
	{"Through nginx", []bar{
		{WinsNginx.Ceiling(), "Empty Fiber handler", false},
		{WinsNginx, "Stored wins, three nodes", true},
	}},
}

// chart draws each rate's median as a bar, and its spread as a line across it.
func (r Results) chart() string {
	const width, barsLeft, barsWidth, rowHeight = 760, 210, 470, 28
	longest := 1.0
	for _, group := range chartGroups {
		for _, bar := range group.bars {
			longest = slices.Max(append([]float64{longest}, r[bar.id].Samples...))
		}
	}
	x := func(rate float64) float64 { return barsLeft + rate/longest*barsWidth }

	var body strings.Builder
	y := 34
	for _, group := range chartGroups {
		y += rowHeight + 6
		fmt.Fprintf(&body, `<text x="20" y="%d" font-weight="600">%s</text>`+"\n", y, group.title)
		for _, bar := range group.bars {
			result, ok := r[bar.id]
			if !ok {
				continue
			}
			y += rowHeight
			colour, lowest, highest := "#aab2bd", x(slices.Min(result.Samples)), x(slices.Max(result.Samples))
			if bar.ours {
				colour = "#e5533c"
			}
			fmt.Fprintf(&body, `<text x="%d" y="%d" text-anchor="end">%s</text>`, barsLeft-10, y, bar.label)
			fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%.1f" height="20" rx="2" fill="%s"/>`, barsLeft, y-15, x(result.Median())-barsLeft, colour)
			fmt.Fprintf(&body, `<path d="M%.1f %dv8m0-4H%.1fm0-4v8" stroke="#1f2328" fill="none"/>`, lowest, y-9, highest)
			fmt.Fprintf(&body, `<text x="%.1f" y="%d">%s</text>`+"\n", highest+8, y, number(result.Median()))
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[2]d" width="%[1]d" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">
<title>Answers a second</title>
<rect width="%[1]d" height="%[2]d" rx="6" fill="#fff"/>
<text x="20" y="32" font-size="16" font-weight="600">Answers a second <tspan font-size="13" font-weight="400" fill="#59636e">median, with the slowest and fastest run</tspan></text>
%[3]s</svg>
`, width, y+rowHeight, body.String())
}
