package ledger

import (
	"context"
	"encoding/hex"
	"strconv"
	"time"
)

// maxStatementBytes keeps a statement far below the servers' packet limits.
const maxStatementBytes = 1 << 20

const timeLayout = "2006-01-02 15:04:05.000"

// bulk writes many rows with few INSERTs. It spells the values itself, which
// spares the driver an allocation for each.
type bulk struct {
	head, tail string
	statements []string
	text       []byte
}

// row starts a row, whose values follow by the methods below.
func (b *bulk) row() *bulk {
	if len(b.text) > maxStatementBytes {
		b.finish()
	}
	if len(b.text) == 0 {
		b.text = append(append(b.text, b.head...), " VALUES ("...)
	} else {
		b.text = append(b.text[:len(b.text)-1], "),("...)
	}
	return b
}

func (b *bulk) finish() {
	if len(b.text) > 0 {
		b.statements = append(b.statements, string(b.text[:len(b.text)-1])+") "+b.tail)
		b.text = b.text[:0]
	}
}

func (b *bulk) exec(ctx context.Context, q querier) error {
	b.finish()
	for _, statement := range b.statements {
		if _, err := q.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (b *bulk) null() *bulk {
	b.text = append(b.text, "NULL,"...)
	return b
}

func (b *bulk) number(n int64) *bulk {
	b.text = append(strconv.AppendInt(b.text, n, 10), ',')
	return b
}

// nonzero writes NULL for 0.
func (b *bulk) nonzero(n int64) *bulk {
	if n == 0 {
		return b.null()
	}
	return b.number(n)
}

func (b *bulk) boolean(value bool) *bulk {
	b.text = append(strconv.AppendBool(b.text, value), ',')
	return b
}

func (b *bulk) str(value string) *bulk {
	b.text = append(appendString(b.text, value), ',')
	return b
}

// nonempty writes NULL for "".
func (b *bulk) nonempty(value string) *bulk {
	if value == "" {
		return b.null()
	}
	return b.str(value)
}

// optionalNumber writes NULL for nil.
func (b *bulk) optionalNumber(n *int64) *bulk {
	if n == nil {
		return b.null()
	}
	return b.number(*n)
}

// optional writes NULL for nil.
func (b *bulk) optional(value *string) *bulk {
	if value == nil {
		return b.null()
	}
	return b.str(*value)
}

// spelled adds values that are SQL already.
func (b *bulk) spelled(values string) *bulk {
	b.text = append(append(b.text, values...), ',')
	return b
}

// bytes writes NULL for nil.
func (b *bulk) bytes(value []byte) *bulk {
	if value == nil {
		return b.null()
	}
	return b.str(string(value))
}

// time writes NULL for nil.
func (b *bulk) time(t *time.Time) *bulk {
	if t == nil {
		return b.null()
	}
	b.text = append(t.UTC().AppendFormat(append(b.text, '\''), timeLayout), "',"...)
	return b
}

// isPlain reports whether text means itself between SQL's single quotes.
func isPlain(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '\'' || c == '\\' || c == '?' {
			return false
		}
	}
	return true
}

// appendString quotes plain text, and writes anything else in hexadecimal,
// which no SQL mode or character set can misread.
func appendString(text []byte, value string) []byte {
	if !isPlain(value) {
		return append(hex.AppendEncode(append(text, "x'"...), []byte(value)), '\'')
	}
	return append(append(append(text, '\''), value...), '\'')
}

// stringList and numberList spell the right side of IN. An empty list matches nothing.
func stringList(values []string) string { return list(values, appendString) }

func numberList[T ~int64](values []T) string {
	return list(values, func(text []byte, n T) []byte { return strconv.AppendInt(text, int64(n), 10) })
}

func list[T any](values []T, spell func([]byte, T) []byte) string {
	if len(values) == 0 {
		return "(NULL)"
	}
	text := []byte{'('}
	for _, value := range values {
		text = append(spell(text, value), ',')
	}
	text[len(text)-1] = ')'
	return string(text)
}
