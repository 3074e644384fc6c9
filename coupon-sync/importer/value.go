package importer

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/money"
	"flashsale/internal/formats/table"
)

var (
	errEmpty               = errors.New("must not be empty")
	errMergedStock         = errors.New("is merged with the cell above, but every item has a stock of its own")
	errExpiryWithoutCoupon = errors.New("is the expiry of a coupon, but the item has no " + couponValue)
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
func (v value) refuse(cause error) error {
	if errors.Is(cause, table.ErrNoZone) {
		cause = fmt.Errorf("%w; set timezone to an IANA name such as Asia/Shanghai", cause)
	}
	if v.empty() || v.cell.Kind == table.KindBroken {
		return sale.Invalid(v.place(v.name), "%v", cause)
	}
	return sale.Invalid(v.place(v.name), "%.64q %v", v.cell.Text, cause)
}

func (v value) id() (string, error) {
	id, err := v.cell.Code()
	if err = cmp.Or(v.cell.Err(), err); err != nil {
		return "", v.refuse(err)
	}
	if id == "" {
		return "", v.refuse(errEmpty)
	}
	check := sale.CheckID
	if v.name == itemID {
		check = sale.CheckItemID
	}
	if invalid, ok := errors.AsType[*sale.FieldError](check(v.name, id)); ok {
		return "", v.refuse(errors.New(invalid.Cause))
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

func (v value) optionalTime(into **time.Time, read func(table.Cell) (time.Time, error)) error {
	if *into = nil; v.empty() {
		return nil
	}
	moment, err := read(v.cell)
	*into = &moment
	return err
}

func (v value) count(into *int64, fallback int64) error {
	if *into = fallback; v.empty() {
		return nil
	}
	number, unit, err := v.numbers.Decimal(v.cell, 0)
	if err != nil {
		return err
	}
	whole, fraction, _ := strings.Cut(number, ".")
	if unit != "" || strings.Trim(fraction, "0") != "" {
		return errors.New("must be a whole number, without a unit")
	}
	if *into, err = strconv.ParseInt(whole, 10, 64); err != nil {
		return errors.New("is too large")
	}
	return nil
}

func (v value) amount(into *int64) error {
	number, sign, err := v.numbers.Decimal(v.cell, money.Digits(v.currency))
	if err != nil {
		return err
	}
	if sign != "" && !money.IsSign(sign, v.currency) {
		return fmt.Errorf("is not an amount in %s", v.currency)
	}
	if headed := v.currencies[v.name]; headed != "" && headed != v.currency {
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
