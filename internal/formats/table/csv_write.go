package table

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	// formulaStarts ends with the apostrophe, so that dropping one always gives the text back.
	formulaStarts = "=+-@＝＋－＠#'"
	// shownDigits is the longest number that a spreadsheet shows in full.
	shownDigits = 11
	monthNames  = `(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)`
)

// converted matches text that a spreadsheet turns into a number, a date or a truth value.
var converted = regexp.MustCompile(`(?i)^(true|false|[(\p{Sc}. ]*\p{Nd}[-\p{Nd}\p{Sc}.,:/%) ]*(e[-+]?[0-9]+|[ap]m| [ap])?|` +
	`[0-9]+[-/ ]?` + monthNames + `[-/ ]?[0-9]*|` + monthNames + `[-/ ]?[0-9][-0-9/, ]*)$`)

type csvWriter struct {
	out *csv.Writer
	row []string
}

// NewCSVWriter starts a CSV file with a byte order mark, without which Excel does
// not read UTF-8. Text that a spreadsheet would run or change gets an apostrophe in front.
func NewCSVWriter(out io.Writer, header []string) (Writer, error) {
	if _, err := io.WriteString(out, "\ufeff"); err != nil {
		return Writer{}, err
	}
	w := &csvWriter{out: csv.NewWriter(out)}
	return Writer{w}, w.out.Write(header)
}

func (w *csvWriter) Text(text string) {
	if needsApostrophe(text) {
		text = "'" + text
	}
	w.row = append(w.row, text)
}

func needsApostrophe(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	switch {
	case text == "":
		return false
	case strings.ContainsRune(formulaStarts, first), unicode.IsSpace(first), unicode.IsControl(first):
		return true
	case strings.Trim(text, "0123456789") == "":
		return len(text) > shownDigits || first == '0' && len(text) > 1
	default:
		return converted.MatchString(text)
	}
}

func (w *csvWriter) number(text string) { w.row = append(w.row, text) }

func (w *csvWriter) Bool(b bool) { w.row = append(w.row, strconv.FormatBool(b)) }

func (w *csvWriter) Time(t time.Time) { w.row = append(w.row, t.UTC().Format(time.RFC3339Nano)) }

func (w *csvWriter) EndRow() error {
	err := w.out.Write(w.row)
	w.row = w.row[:0]
	return err
}

func (w *csvWriter) Close() error {
	w.out.Flush()
	return w.out.Error()
}
