package table

import (
	"strings"
	"time"
)

// Writer streams rows of values, in bounded memory. A value's methods add one
// cell to the current row; a failure to write shows in EndRow or Close.
type Writer interface {
	// Text adds a cell that a spreadsheet neither converts nor runs. It may be empty.
	Text(string)
	Int(int64)
	// Decimal adds a number that is spelled like 499.00, and shows as many places.
	Decimal(string)
	Bool(bool)
	// Time adds a moment, in UTC.
	Time(time.Time)
	EndRow() error
	// Close completes the file. It leaves the underlying writer open.
	Close() error
}

// largestExact is the largest whole number of exactDigits digits.
const largestExact = 999_999_999_999_999

func fitsNumberCell(n int64) bool { return n >= -largestExact && n <= largestExact }

func decimalFitsNumberCell(text string) bool {
	return len(strings.Trim(strings.Replace(text, ".", "", 1), "-0")) <= exactDigits
}
