package httpapi

import (
	"encoding/base64"
	"slices"
	"strconv"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
)

// Paging is the part of a list that a request asks for.
type Paging struct {
	// After is the last id of the page before, or "" for the first page.
	After string
	Limit int
	// Descending turns the list round, so that the page holds the ids below After.
	Descending bool
}

// ErrCursor refuses a cursor that no page gave.
var ErrCursor = sale.Invalid("cursor", "must be the `next` of an earlier page")

// ReadPaging reads ?cursor=, ?limit= and ?order=.
func ReadPaging(c *fiber.Ctx) (Paging, error) {
	after, err := base64.RawURLEncoding.DecodeString(Query(c, "cursor"))
	if err != nil || len(after) > 0 && after[0] != cursorTag {
		return Paging{}, ErrCursor
	}
	paging := Paging{Limit: defaultPageSize}
	if len(after) > 0 {
		paging.After = string(after[1:])
	}
	switch Query(c, "order") {
	case "", "asc":
	case "desc":
		paging.Descending = true
	default:
		return Paging{}, sale.Invalid("order", "must be asc or desc")
	}
	if text := Query(c, "limit"); text != "" {
		paging.Limit, err = strconv.Atoi(text)
		if err != nil || paging.Limit < 1 || paging.Limit > maxPageSize {
			return Paging{}, sale.Invalid("limit", "must be from 1 to %d", maxPageSize)
		}
	}
	return paging, nil
}

// ReadNumberedPaging is ReadPaging for a list whose ids are numbers.
func ReadNumberedPaging(c *fiber.Ctx) (paging Paging, after int64, err error) {
	paging, err = ReadPaging(c)
	if err != nil || paging.After == "" {
		return paging, 0, err
	}
	after, err = strconv.ParseInt(paging.After, 10, 64)
	if err != nil || after < 0 {
		return paging, 0, ErrCursor
	}
	return paging, after, nil
}

// Fetch is how many rows to read: one more than the page shows whether it is the last.
func (p Paging) Fetch() int { return p.Limit + 1 }

// Rest returns what follows the cursor in a whole list, which is sorted by ascending id.
// compare sets a row's id against the cursor's. Only a descending list is copied.
func Rest[T any](p Paging, rows []T, compare func(T) int) []T {
	if p.After != "" {
		n, found := slices.BinarySearchFunc(rows, p, func(row T, _ Paging) int { return compare(row) })
		switch {
		case p.Descending:
			rows = rows[:n]
		case found:
			rows = rows[n+1:]
		default:
			rows = rows[n:]
		}
	}
	if p.Descending {
		rows = slices.Clone(rows)
		slices.Reverse(rows)
	}
	return rows
}

// cursorTag starts every cursor, so that a mistyped one is refused instead of
// silently skipping rows.
const cursorTag = '>'

// Cursor returns the URL-safe cursor for the rows after id.
func Cursor(id string) string {
	return base64.RawURLEncoding.EncodeToString(append([]byte{cursorTag}, id...))
}

// NewPage makes a page from up to paging.Fetch() rows.
func NewPage[T any](paging Paging, rows []T, id func(T) string) sale.Page[T] {
	if len(rows) <= paging.Limit {
		return sale.Page[T]{Data: append([]T{}, rows...)}
	}
	rows = rows[:paging.Limit]
	return sale.Page[T]{Data: rows, Next: new(Cursor(id(rows[len(rows)-1])))}
}
