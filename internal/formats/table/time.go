package table

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	exampleTime  = "2027-01-10 10:00"
	maxTimeBytes = 100
)

// ErrNoZone is the error for a time without an offset, when no zone is given.
var ErrNoZone = errors.New("has no offset, and no timezone is given")

// Each pattern for a clock yields: date, half of the day, hours, minutes, seconds,
// fraction, half of the day, offset.
const (
	beforeClock = `^(.+?)(?:t|,? at |,? |(?:日|号) ?)(上午|下午|晚上|早上|凌晨)? ?`
	afterClock  = ` ?((?:z|utc|gmt)? ?(?:[-+][0-9]{1,2}(?::?[0-9]{2})?)?(?: utc)?)$`
)

var (
	clockForms = []*regexp.Regexp{
		regexp.MustCompile(beforeClock + `([0-9]{1,2})[:.h时点]([0-9]{2})(?:[:.分](?:([0-9]{2})(?:[.,]([0-9]{1,9}))?秒?)?)? ?([ap]\.?m\.?|上午|下午)?(?:uhr)?` + afterClock),
		regexp.MustCompile(beforeClock + `([0-9]{1,2})()()() ?(?:([ap]\.?m\.?)|[h时点]|uhr)` + afterClock),
		regexp.MustCompile(`^([0-9]{8})[t ]?()([0-9]{2})([0-9]{2})([0-9]{2})?()()` + afterClock),
	}
	offsetForm = regexp.MustCompile(`([-+])([0-9]{1,2}?):?([0-9]{2})?(?: utc)?$`)
	countForm  = regexp.MustCompile(`^[0-9]{5,}([.,][0-9]+)?$`)
	errNoTime  = errors.New("is not a date and time such as " + exampleTime + " or 2027-01-10T10:00:00+08:00")
)

// Times reads the dates and times of one table.
type Times struct {
	date1904 bool
	// orders has, for each style of date, the orders that fit all cells in it.
	orders map[string]fieldOrder
	parsed map[string]writtenTime
}

type writtenTime struct {
	date writtenDate
	// clock is the time since midnight, if hasClock.
	clock    time.Duration
	hasClock bool
	offset   *time.Location
}

// Times learns from the cells in the columns whether the table puts day or month first.
func (t *Table) Times(columns ...int) Times {
	times := Times{date1904: t.date1904, orders: map[string]fieldOrder{}, parsed: map[string]writtenTime{}}
	for _, row := range t.Rows {
		for _, column := range columns {
			date := times.parse(row.Cell(column).Text).date
			if date.orders == 0 || date.isISO() {
				continue
			}
			if known, found := times.orders[date.style]; found {
				date.orders &= known
			}
			times.orders[date.style] = date.orders
		}
	}
	return times
}

// Start reads the moment at which something begins. A date alone is its first moment.
// A time without an offset is in zone, which may be nil.
func (t Times) Start(cell Cell, zone *time.Location) (time.Time, error) {
	return t.read(cell, zone, false)
}

// End reads the moment at which something ends. A date alone is refused, as it
// could mean either end of that day.
func (t Times) End(cell Cell, zone *time.Location) (time.Time, error) {
	return t.read(cell, zone, true)
}

func (t Times) read(cell Cell, zone *time.Location, needsClock bool) (time.Time, error) {
	// A date cell that has lost its format holds five digits of days.
	if days, _, _ := strings.Cut(cell.Text, "."); cell.Kind == KindNumber && len(days) == 5 {
		cell = serialCell(cell.Text, false, t.date1904)
	}
	written := t.parse(cell.Text)
	if written.date.orders == 0 && countForm.MatchString(cell.Text) {
		return time.Time{}, errors.New("is a count of days or seconds from an unknown start; format the column as dates, such as " + exampleTime)
	}
	if written.date.orders == 0 {
		return time.Time{}, errNoTime
	}
	if needsClock && !written.hasClock {
		return time.Time{}, errors.New("is a date with no time, which could mean the start or the end of that day; add the time, such as 23:59")
	}
	day, err := t.resolve(written.date)
	if err != nil {
		return time.Time{}, err
	}
	if zone = cmp.Or(written.offset, zone); zone == nil {
		return time.Time{}, ErrNoZone
	}
	return inZone(day.Add(written.clock), zone)
}

func (t Times) resolve(date writtenDate) (time.Time, error) {
	if shared := date.orders & t.orders[date.style]; shared != 0 {
		date.orders = shared
	}
	var days []time.Time
	for _, order := range []fieldOrder{dayFirst, monthFirst, yearFirst} {
		if day, _ := date.in(order); date.orders&order != 0 && !slices.Contains(days, day) {
			days = append(days, day)
		}
	}
	if len(days) > 1 {
		const spelledOut = "2 January 2006"
		return time.Time{}, fmt.Errorf("is ambiguous: it could be %s or %s; write the year first, as in %s",
			days[0].Format(spelledOut), days[1].Format(spelledOut), exampleTime)
	}
	return days[0], nil
}

// inZone returns the one moment at which the zone's clocks show wall, which is
// given as if in UTC. time.Date would pick one silently where there are none or two.
func inZone(wall time.Time, zone *time.Location) (time.Time, error) {
	var moments []time.Time
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(near).In(zone).Zone()
		moment := wall.Add(-time.Duration(offset) * time.Second)
		if _, actual := moment.In(zone).Zone(); actual == offset && !slices.Contains(moments, moment) {
			moments = append(moments, moment)
		}
	}
	switch len(moments) {
	case 0:
		return time.Time{}, fmt.Errorf("does not exist in %s, where clocks go forward then; choose another time or add an offset", zone)
	case 1:
		return moments[0], nil
	default:
		return time.Time{}, fmt.Errorf("happens twice in %s, where clocks go back then; add the offset %s or %s",
			zone, moments[0].In(zone).Format("-07:00"), moments[1].In(zone).Format("-07:00"))
	}
}

// parse remembers its results, since most cells repeat the one above.
func (t Times) parse(text string) writtenTime {
	if text == "" || len(text) > maxTimeBytes {
		return writtenTime{}
	}
	written, found := t.parsed[text]
	if !found {
		written = parseTime(strings.Join(strings.Fields(strings.ToLower(strings.TrimPrefix(fold(text), "'"))), " "))
		t.parsed[text] = written
	}
	return written
}

func parseTime(text string) writtenTime {
	for _, form := range clockForms {
		parts := form.FindStringSubmatch(text)
		if parts == nil {
			continue
		}
		clock, clockValid := parseClock(parts[3], parts[4], parts[5], parts[6], parts[2]+parts[7])
		offset, offsetValid := parseOffset(parts[8])
		if date := parseDate(parts[1]); clockValid && offsetValid && date.orders != 0 {
			return writtenTime{date: date, clock: clock, hasClock: true, offset: offset}
		}
	}
	return writtenTime{date: parseDate(text)}
}

func parseClock(hours, minutes, seconds, fraction, half string) (_ time.Duration, valid bool) {
	hour := atoi(hours)
	switch {
	case half == "晚上" && (hour == 12 || hour < 5):
		return 0, false // People mean both this night and the one before by it.
	case strings.HasPrefix(half, "p") || half == "下午" || half == "晚上":
		if hour < 12 {
			hour += 12
		}
	case half != "" && hour > 12:
		return 0, false
	case half != "":
		hour %= 12
	}
	clock := time.Duration(hour)*time.Hour + time.Duration(atoi(minutes))*time.Minute +
		time.Duration(atoi(seconds))*time.Second + time.Duration(atoi((fraction + "000000000")[:9]))
	return clock, clock <= 24*time.Hour && atoi(minutes) < 60 && atoi(seconds) < 60
}

func parseOffset(text string) (_ *time.Location, valid bool) {
	if text == "" {
		return nil, true
	}
	parts := offsetForm.FindStringSubmatch(text)
	if parts == nil {
		return time.UTC, true
	}
	hours, minutes := atoi(parts[2]), atoi(parts[3])
	seconds := (hours*60 + minutes) * 60
	if parts[1] == "-" {
		seconds = -seconds
	}
	return time.FixedZone("", seconds), hours <= 14 && minutes < 60
}
