package export

import (
	"log/slog"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/table"
)

// StartEntries is Start for entries.
func StartEntries(format string, log *slog.Logger, entries Source[sale.AdminEntry]) (File, error) {
	return start(layout[sale.AdminEntry]{"Entries", entryHeader, writeEntry}, format, log, entries)
}

var entryHeader = []string{
	"entry_id", "activity_id", "item_id", "shopper_id", "quantity", "price", "status", "reason", "order_id", "entered_at", "in_draw", "rehearsal",
}

func writeEntry(w table.Writer, e *sale.AdminEntry) error {
	w.Text(e.ID.String())
	w.Text(e.ActivityID)
	w.Text(e.ItemID)
	w.Text(e.ShopperID)
	w.Int(e.Quantity)
	w.Int(e.Price)
	w.Text(string(e.Status))
	optionalText(w, e.Reason)
	optionalID(w, e.OrderID)
	w.Time(e.EnteredAt)
	w.Bool(e.InDraw)
	w.Bool(e.Rehearsal)
	return w.EndRow()
}
