package table

import (
	"strconv"
	"strings"
	"time"
)

// Writer streams rows of values, in bounded memory. A value's methods add one
// cell to the current row; a failure to write shows in EndRow or Close.
type Writer struct{ fileWriter }

// fileWriter is what differs between CSV and XLSX.
type fileWriter interface {
	// Text adds a cell that a spreadsheet neither converts nor runs. It may be empty.
	Text(string)
	number(text string)
	Bool(bool)
	// Time adds a moment, in UTC.
	Time(time.Time)
	EndRow() error
	// Close completes the file. It leaves the underlying writer open.
	Close() error
}

// largestExact is the largest whole number of exactDigits digits.
const largestExact = 999_999_999_999_999

// Int adds a whole number, as text if a spreadsheet would round it.
func (w Writer) Int(n int64) {
	w.numberOrText(strconv.FormatInt(n, 10), n >= -largestExact && n <= largestExact)
}

// Decimal is Int for a number that is spelled like 499.00, and shows as many places.
func (w Writer) Decimal(text string) {
	w.numberOrText(text, len(strings.Trim(strings.Replace(text, ".", "", 1), "-0")) <= exactDigits)
}

func (w Writer) numberOrText(text string, exact bool) {
	if exact {
		w.number(text)
	} else {
		w.Text(text)
	}
}
