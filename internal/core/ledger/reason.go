package ledger

import (
	"context"
	"slices"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

// keptReason returns what is stored of a reason that staff give, or nil if they gave none. Every role
// reads it and the log keeps it for good, so it loses any coupon code or token that it quotes.
func (l *Ledger) keptReason(ctx context.Context, given string) (*string, error) {
	if given == "" {
		return nil, nil
	}
	given = staff.HideTokens(given, l.FlagTokens)
	quotes := sale.Quotes(given)
	var codes []string
	for chunk := range slices.Chunk(quotes, maxRows) {
		var keys, mintable []string
		for _, quote := range chunk {
			if keys = append(keys, quote.Loose); sale.MayBeMinted(quote.Loose) {
				mintable = append(mintable, quote.Loose)
			}
		}
		found, err := collect(ctx, l.db, scanValue[string], "SELECT loose FROM own_codes WHERE loose IN "+stringList(keys)+
			" UNION SELECT code FROM coupons WHERE code IN "+stringList(mintable))
		if err != nil {
			return nil, failedTo("look for codes in a reason", err)
		}
		codes = append(codes, found...)
	}
	return new(sale.HideCodes(given, slices.DeleteFunc(quotes, func(q sale.Quote) bool { return !slices.Contains(codes, q.Loose) }))), nil
}
