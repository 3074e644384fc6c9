package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/money"
	"flashsale/internal/formats/table"
)

var (
	errEmpty     = errors.New("must not be empty")
	errDecimalID = errors.New("is a number cell with decimals, which drops final zeros; format the column as text and type the value again")
)

// value is a cell with what it takes to read it.
type value struct {
	row
	name     string
	cell     table.Cell
	currency string
}

func (v value) empty() bool { return v.cell.Text == "" }

// refuse puts the cell's place and text before the cause.
func (v value) refuse(cause error) sale.BadCell {
	if errors.Is(cause, table.ErrNoZone) {
		cause = fmt.Errorf("%w; set timezone to an IANA name such as Asia/Shanghai", cause)
	}
	bad := sale.BadCell{Sheet: v.table.Sheet, Row: v.Number, Column: v.name, Detail: v.place(v.name) + ": "}
	if !v.empty() && v.cell.Kind != table.KindBroken {
		bad.Detail += fmt.Sprintf("%.64q ", v.cell.Text)
	}
	bad.Detail += cause.Error()
	return bad
}

func (v value) id(check func(field, id string) error) (string, error) {
	id, err := v.cell.Code()
	if err = cmp.Or(v.cell.Err(), err); err != nil {
		return "", err
	}
	if id == "" {
		return "", errEmpty
	}
	if v.cell.Kind == table.KindNumber && strings.Contains(id, ".") {
		return "", errDecimalID
	}
	if invalid, ok := errors.AsType[*sale.FieldError](check(v.name, id)); ok {
		return "", errors.New(invalid.Cause)
	}
	return strings.Clone(id), nil
}

func (v value) label(into *string) error {
	text, err := v.cell.Label()
	*into = strings.Clone(text) // A cell shares its memory with the rest of the row.
	return err
}

func keyword[T ~string](v value, into *T, fallback T) error {
	code, err := v.cell.Code()
	*into = cmp.Or(T(strings.ToLower(code)), fallback)
	return err
}

func (v value) enabled(into *sale.Switch) error {
	code, err := v.cell.Code()
	switch strings.ToLower(code) {
	case "", "true", "yes", "y", "1", "是":
		*into = nil
	case "false", "no", "n", "0", "否":
		*into = new(false)
	default:
		return errors.New("must be true or false")
	}
	return err
}

func (v value) checkZone() error {
	if !v.empty() && v.zoneNamed(v.cell.Text) == nil {
		return errNoZoneName
	}
	return nil
}

func (v value) start(into *time.Time) (err error) {
	*into, err = v.times.Start(v.cell, v.zone)
	return err
}

func (v value) end(into *time.Time) (err error) {
	*into, err = v.times.End(v.cell, v.zone)
	return err
}

func (v value) optionalTime(into **time.Time, read func(*time.Time) error) error {
	if *into = nil; v.empty() {
		return nil
	}
	*into = new(time.Time)
	return read(*into)
}

// The units that leave a count as it is.
var (
	pieces  = regexp.MustCompile(`(?i)^(|pcs?|pieces?|units?|ea|stk|stück|件|个|张|份)\.?$`)
	seconds = regexp.MustCompile(`(?i)^(|s|secs?|seconds?|秒)\.?$`)
	percent = regexp.MustCompile(`(?i)^(|%( off)?)$`)
)

func (v value) count(into *int64, fallback int64) error {
	if *into = fallback; v.empty() {
		return nil
	}
	number, unit, err := v.numbers.Decimal(v.cell, 0)
	if err != nil {
		return err
	}
	whole, fraction, _ := strings.Cut(number, ".")
	if strings.Trim(fraction, "0") != "" {
		return errors.New("must be a whole number")
	}
	plain := pieces
	if strings.HasSuffix(v.name, "_seconds") {
		plain = seconds
	} else if v.name == couponPercent {
		plain = percent
	}
	if !plain.MatchString(unit) {
		return fmt.Errorf("must be a whole number, without the unit %.20q in its text or its format", unit)
	}
	if *into, err = strconv.ParseInt(whole, 10, 64); err != nil {
		return errors.New("is too large")
	}
	return nil
}

func (v value) amount(into *int64) error {
	number, sign, err := v.numbers.Decimal(v.cell, money.Digits(v.currency))
	if err != nil || v.currency == "" { // Without a currency, only the spelling can be judged.
		return err
	}
	if sign != "" && !money.IsSign(sign, v.currency) {
		return fmt.Errorf("is not an amount in %s: its text or its format says %.20q", v.currency, sign)
	}
	if headed := v.currencies[v.name]; headed != "" && !money.IsSign(headed, v.currency) {
		return fmt.Errorf("is in %s by its heading, but the activity is in %s", headed, v.currency)
	}
	if *into, err = money.Parse(number, v.currency); err != nil {
		return err
	}
	switch {
	case *into < 0:
		return errors.New("must not be negative")
	case *into > 0 && !money.Known(v.currency):
		return fmt.Errorf("is in %s, which is no ISO 4217 currency, so its minor unit is unknown", v.currency)
	default:
		return nil
	}
}
