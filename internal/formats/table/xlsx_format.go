package table

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

const (
	// lastSerial is the day after 9999-12-31.
	lastSerial     = 2958466
	maxFormatBytes = 1024
	maxNumberBytes = 64
)

// numberFormat is what a cell's format says about the meaning of its number.
// A nil one says nothing.
type numberFormat struct {
	date, clock, percent bool
	// template is a format of only literals and digits, such as SKU-000, with
	// digitSlot for each digit.
	template string
	// unit is what the format writes beside the value: a currency's sign, a measure or a time zone.
	unit string
	// scaled says that another number is shown than the cell holds, as 5000 is 5 in #,##0,
	scaled bool
	struck bool
}

const digitSlot = '\x00'

// formatsOf returns the format of each of a workbook's styles.
func formatsOf(book *excelize.File) (formats []*numberFormat) {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	custom := map[int]*numberFormat{}
	if book.Styles.NumFmts != nil {
		for _, format := range book.Styles.NumFmts.NumFmt {
			custom[format.NumFmtID] = parseFormat(format.FormatCode)
		}
	}
	for _, style := range book.Styles.CellXfs.Xf {
		id := *cmp.Or(style.NumFmtID, new(0))
		format := cmp.Or(custom[id], builtInFormat(id))
		if isStruck(book, *cmp.Or(style.FontID, new(0))) {
			format = new(*cmp.Or(format, &numberFormat{}))
			format.struck = true
		}
		formats = append(formats, format)
	}
	return formats
}

func isStruck(book *excelize.File, font int) bool {
	if book.Styles.Fonts == nil || font < 0 || font >= len(book.Styles.Fonts.Font) {
		return false
	}
	strike := book.Styles.Fonts.Font[font].Strike
	return strike != nil && (strike.Val == nil || *strike.Val)
}

// builtInFormat knows the formats of ECMA-376 part 1, section 18.8.30, that
// change a number's meaning. Those from 27 on are for East Asia and Thailand.
func builtInFormat(id int) *numberFormat {
	between := func(first, last int) bool { return id >= first && id <= last }
	switch {
	case between(9, 10):
		return &numberFormat{percent: true}
	case between(18, 22), between(32, 35), between(45, 47), between(55, 56), between(75, 80):
		return &numberFormat{date: true, clock: true}
	case between(14, 17), between(27, 36), between(50, 58), between(71, 81):
		return &numberFormat{date: true}
	default:
		return nil
	}
}

func parseFormat(code string) *numberFormat {
	format := &numberFormat{}
	if len(code) > maxFormatBytes {
		return format
	}
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code)
	if len(sections) == 0 {
		return format
	}
	var template, words strings.Builder
	plain := true
	for _, token := range sections[0].Items {
		switch token.TType {
		case nfp.TokenTypeDateTimes, nfp.TokenTypeElapsedDateTimes:
			format.date = true
			format.clock = format.clock || strings.ContainsAny(token.TValue, "hHsS")
			words.Reset() // Only what follows a time can be its zone.
		case nfp.TokenTypePercent:
			format.percent = true
		case nfp.TokenTypeZeroPlaceHolder:
			template.WriteString(strings.Repeat(string(digitSlot), len(token.TValue)))
		case nfp.TokenTypeLiteral:
			template.WriteString(token.TValue)
			words.WriteString(token.TValue)
		case nfp.TokenTypeAlignment, nfp.TokenTypeColor, nfp.TokenTypeHashPlaceHolder:
		default:
			plain = false
		}
		for _, part := range token.Parts {
			if part.Token.TType == nfp.TokenSubTypeCurrencyString {
				words.WriteString(part.Token.TValue)
			}
		}
	}
	if plain {
		format.template = strings.TrimSpace(template.String())
	}
	if format.unit = fold(words.String()); format.date {
		// The parser takes the zeros of a quoted "+08:00" for digits' places.
		format.unit = cmp.Or(zoneName.FindString(lastQuoted.FindString(code)), zoneName.FindString(format.unit))
	} else {
		format.unit, format.scaled = strings.Trim(format.unit, " .,'’-+()"), scaling.MatchString(code)
	}
	return format
}

var (
	zoneName   = regexp.MustCompile(`\b(Z|[A-Z]{3,5})([-+][0-9:]+)?\b|[-+][0-9]{2}:?[0-9]{2}\b`)
	lastQuoted = regexp.MustCompile(`"[^"]*"($|;)`)
	// scaling finds, before any text, a comma after the last digit or a point that is only drawn.
	scaling = regexp.MustCompile(`^(\[[^]]*]|"[^"]*"|[^"[;])*?([0#],+($|[^0#?,])|[0#](\\\.|"[.,]")00($|[^0#]))`)
)

// pad shows a whole number as the format does, so that 7 in the format 000 is 007.
func (f *numberFormat) pad(digits string) string {
	if f == nil || !strings.ContainsRune(f.template, digitSlot) || !wholeDigits.MatchString(digits) {
		return digits
	}
	slots := strings.Count(f.template, string(digitSlot))
	digits = strings.Repeat("0", max(0, slots-len(digits))) + digits
	var shown strings.Builder
	for _, r := range f.template {
		if r != digitSlot {
			shown.WriteRune(r)
			continue
		}
		slots--
		take := len(digits) - slots // The first slot takes all that the others cannot.
		shown.WriteString(digits[:take])
		digits = digits[take:]
	}
	return shown.String()
}

var storedNumber = regexp.MustCompile(`^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?$`)

// numberCell rounds to the digits that a spreadsheet keeps, in decimal: the file
// spells 2.4 as 2.3999999999999999.
func numberCell(stored string, format *numberFormat, date1904 bool) Cell {
	if len(stored) > maxNumberBytes || !storedNumber.MatchString(stored) {
		return Cell{Text: stored}
	}
	number, _, err := apd.BaseContext.WithPrecision(exactDigits).NewFromString(stored)
	if err != nil {
		return Cell{Text: stored}
	}
	number.Reduce(number)
	switch {
	case format != nil && format.percent:
		number.Exponent += 2
		return Cell{Text: number.Text('f') + "%"}
	case format != nil && format.date:
		cell := serialCell(stored, format.clock, date1904)
		if cell.Kind == KindDate && format.clock && format.unit != "" {
			cell.Text += " " + format.unit
		}
		return cell
	default:
		return Cell{Kind: KindNumber, Text: number.Text('f'), format: format}
	}
}

// serialCell reads a count of days, to the nearest second. Midnight is a time
// only if the format shows a clock; otherwise nobody has typed one.
func serialCell(serial string, clock, date1904 bool) Cell {
	days, err := strconv.ParseFloat(serial, 64)
	if err != nil || days < 0 || days >= lastSerial {
		return Cell{Kind: KindBroken, Text: "is a date cell outside the calendar"}
	}
	wholeDays := float64(int64(days))
	moment, _ := excelize.ExcelDateToTime(wholeDays, date1904) // It fails only below 0.
	moment = moment.Add(time.Duration((days - wholeDays) * float64(24*time.Hour))).Round(time.Second)
	switch {
	case days < 1:
		return Cell{Kind: KindDate, Text: moment.Format(time.TimeOnly)}
	case days == wholeDays && !clock:
		return Cell{Kind: KindDate, Text: moment.Format(time.DateOnly)}
	default:
		return Cell{Kind: KindDate, Text: moment.Format(time.DateTime)}
	}
}

// isoDateCell reads a date that the file spells out. Spreadsheets have no time
// zones, and show such a cell's clock as it is, with or without a Z.
func isoDateCell(value string, format *numberFormat) Cell {
	value = strings.TrimSuffix(value, "Z")
	if day, clock, _ := strings.Cut(value, "T"); strings.Trim(clock, "0:.") == "" && format != nil && !format.clock {
		value = day
	}
	return Cell{Kind: KindDate, Text: value}
}
