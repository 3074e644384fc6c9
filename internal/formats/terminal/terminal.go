// Package terminal lays out text for people at a terminal.
package terminal

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// maxCellWidth keeps one long title from pushing the other columns off the screen.
const maxCellWidth = 64

// Clean spells out the characters that would move the cursor, break the line
// or reorder it, so that somebody else's text cannot pose as our output.
func Clean(text string) string {
	var clean strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			clean.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

// Table aligns cells by the columns that they take on screen. Its zero value is empty.
//
// text/tabwriter gets Chinese wrong. go-pretty measures code points, so it gets
// joined emoji wrong, and lets the long end of a short row widen its column.
type Table struct {
	rows   [][]string
	widths []int
}

// Row adds cleaned cells. Any but the last may be shortened.
func (t *Table) Row(cells ...string) {
	row := make([]string, len(cells))
	for n, cell := range cells {
		row[n] = Clean(cell)
		if n == len(cells)-1 {
			break
		}
		row[n] = shorten(row[n])
		if n == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		t.widths[n] = max(t.widths[n], uniseg.StringWidth(row[n]))
	}
	t.rows = append(t.rows, row)
}

// String returns the rows, each ending in a newline.
func (t *Table) String() string {
	var text strings.Builder
	for _, row := range t.rows {
		var line strings.Builder
		for n, cell := range row {
			line.WriteString(cell)
			if n < len(row)-1 {
				line.WriteString(strings.Repeat(" ", t.widths[n]-uniseg.StringWidth(cell)+2))
			}
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return text.String()
}

func shorten(text string) string {
	if uniseg.StringWidth(text) <= maxCellWidth {
		return text
	}
	characters, width := uniseg.NewGraphemes(text), 0
	for characters.Next() {
		if width += characters.Width(); width >= maxCellWidth {
			break
		}
	}
	end, _ := characters.Positions()
	return text[:end] + "…"
}
