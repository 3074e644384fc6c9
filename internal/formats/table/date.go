package table

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// fieldOrder is a set of orders in which a date's three numbers may stand.
type fieldOrder uint8

const (
	yearFirst fieldOrder = 1 << iota
	dayFirst
	monthFirst
)

// firstShortYear is the earliest year that two digits can mean. Leaving out the
// past is what tells 13/01/27 from 27/01/13.
const firstShortYear = 25

var (
	numericDate = regexp.MustCompile(`^([0-9]{1,4}) ?([-/.年년]) ?([0-9]{1,2}) ?[-/.月월] ?([0-9]{1,4}) ?[.日号일]?$`)
	compactDate = regexp.MustCompile(`^([0-9]{4})()([0-9]{2})([0-9]{2})$`)
	weekday     = regexp.MustCompile(`\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b\.?|\(?(星期|周).\)?`)
	dateWords   = regexp.MustCompile(`[a-z]+|[0-9]+(?:st|nd|rd|th)?|[^-/., ]`)
)

// writtenDate is a date whose order may still be open.
type writtenDate struct {
	numbers [3]string
	// style is the separator. One table may hold 10.01.2027 and 01/13/2027.
	style  string
	orders fieldOrder
}

// parseDate takes text in lower case. Its result has no orders if that is no date.
func parseDate(text string) writtenDate {
	parts := numericDate.FindStringSubmatch(text)
	if parts == nil {
		text = strings.Trim(weekday.ReplaceAllString(text, ""), ", ")
		if parts = numericDate.FindStringSubmatch(text); parts == nil {
			parts = compactDate.FindStringSubmatch(text)
		}
	}
	if parts == nil {
		return parseNamedDate(text)
	}
	date := writtenDate{numbers: [3]string{parts[1], parts[3], parts[4]}, style: parts[2]}
	switch date.style {
	case "-", "/":
		return date.within(yearFirst | dayFirst | monthFirst)
	case ".":
		return date.within(yearFirst | dayFirst)
	default:
		return date.within(yearFirst)
	}
}

func parseNamedDate(text string) writtenDate {
	words := dateWords.FindAllString(strings.Replace(text, " of ", " ", 1), 4)
	if len(words) != 3 {
		return writtenDate{}
	}
	date := writtenDate{style: "name"}
	var orders fieldOrder
	for n, word := range words {
		date.numbers[n] = strings.TrimRight(word, "stndrh")
		for month := time.January; month <= time.December && n < 2; month++ {
			if len(word) >= 3 && strings.HasPrefix(strings.ToLower(month.String()), word) {
				date.numbers[n] = strconv.Itoa(int(month))
				orders = [...]fieldOrder{monthFirst, dayFirst}[n]
			}
		}
	}
	if orders == dayFirst && len(words[0]) == 4 && wholeDigits.MatchString(words[0]) {
		orders = yearFirst
	}
	return date.within(orders)
}

// within keeps those of the orders that give a day of the calendar.
func (d writtenDate) within(orders fieldOrder) writtenDate {
	d.orders = 0
	for _, order := range []fieldOrder{yearFirst, dayFirst, monthFirst} {
		if _, valid := d.in(order); valid && orders&order != 0 {
			d.orders |= order
		}
	}
	return d
}

// in returns the day, at midnight UTC, that the numbers mean in one order.
func (d writtenDate) in(order fieldOrder) (_ time.Time, valid bool) {
	year, month, day := d.numbers[0], d.numbers[1], d.numbers[2]
	switch order {
	case dayFirst:
		year, day = day, year
	case monthFirst:
		year, month, day = day, year, month
	case yearFirst:
	}
	if len(year) == 2 && atoi(year) >= firstShortYear {
		year = "20" + year
	}
	date, err := time.Parse("2006-1-2", year+"-"+month+"-"+day)
	return date, err == nil && date.Year() > 0
}

// isISO reports whether the date leads with a full year, which is the same everywhere.
func (d writtenDate) isISO() bool { return d.orders == yearFirst && len(d.numbers[0]) == 4 }

// atoi returns 0 for what is no number.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
