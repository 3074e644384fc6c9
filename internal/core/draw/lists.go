package draw

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"flashsale/internal/core/sale"
)

// Entry is a line of the sealed list: ENTRY_ID,ITEM_ID,QUANTITY.
type Entry struct {
	ID       sale.EntryID
	ItemID   string
	Quantity int64
}

// AppendLine adds the entry to the text of a list.
func (e Entry) AppendLine(text []byte) []byte {
	text = append(strconv.AppendInt(text, int64(e.ID), 10), ',')
	text = append(append(text, e.ItemID...), ',')
	return append(strconv.AppendInt(text, e.Quantity, 10), '\n')
}

// Result is a line of the results: ENTRY_ID,STATUS,REASON.
type Result struct {
	ID sale.EntryID
	Outcome
}

// Outcome is what has become of an entry. Only a skipped one has a reason.
type Outcome struct {
	Status sale.EntryStatus
	Reason sale.SkipReason
}

// AppendLine adds the result to the text of the results.
func (r Result) AppendLine(text []byte) []byte {
	text = append(strconv.AppendInt(text, int64(r.ID), 10), ',')
	text = append(append(text, r.Status...), ',')
	return append(append(text, r.Reason...), '\n')
}

// maxLineBytes is well above the longest line of either list.
const maxLineBytes = 256

// eachLine visits the lines of either list, each an entry's id and two more fields.
func eachLine(list io.Reader, name string, visit func(id sale.EntryID, second, third string) error) error {
	lines := bufio.NewReader(list)
	for number := 1; ; number++ {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return nil
		}
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return fmt.Errorf("read the %s: %w", name, err)
		}
		fields := strings.Split(strings.TrimSuffix(string(line), "\n"), ",")
		id, isID := sale.ParseEntryID(fields[0])
		if err != nil || len(line) > maxLineBytes || len(fields) != 3 || !isID {
			return disagree("line %d of the %s is not an entry's id, two fields and a line feed", number, name)
		}
		if err := visit(id, fields[1], fields[2]); err != nil {
			return err
		}
	}
}

// ParseEntries visits the entries in the text of a sealed list, or of some of its lines.
func ParseEntries(list io.Reader, visit func(Entry) error) error {
	return eachLine(list, "entries", func(id sale.EntryID, itemID, units string) error {
		quantity, err := strconv.ParseInt(units, 10, 32)
		if err != nil || quantity < 1 {
			return disagree("entry %s has no quantity", id)
		}
		return visit(Entry{ID: id, ItemID: itemID, Quantity: quantity})
	})
}
