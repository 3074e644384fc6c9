package ledger

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

// codesPerPosting bounds how long an upload keeps the sale's orders waiting.
const codesPerPosting = 5000

// supply is an item's own codes, within a posting.
type supply struct {
	id int64
	// next are the first unused ones, as far as they have been read.
	next []string
}

// takeOwnCodes gives out the next codes of an item on the shelf.
func (p *posting) takeOwnCodes(ctx context.Context, item ItemKey, count int) (codes []string, err error) {
	b := p.books[item.ActivityID]
	s, tally := b.supplies[item.ItemID], &b.stock.Item(item.ItemID).Codes
	if len(s.next) < count {
		s.next, err = collect(ctx, p.tx, scanValue[string], "SELECT code FROM own_codes WHERE supply = ? AND serial >= ? ORDER BY serial LIMIT ?",
			s.id, tally.Issued, max(count, min(p.mayConfirm, maxRows)))
		if err != nil {
			return nil, err
		} else if len(s.next) < count {
			return nil, fmt.Errorf("%w: codes of item %q are missing", errUnstorable, item.ItemID)
		}
	}
	codes, s.next = s.next[:count], s.next[count:]
	tally.Issued += int64(count)
	return codes, nil
}

// looseKey is the column loose.
func looseKey(code string) string {
	loose := sale.LooseCouponCode(code)
	return loose[:min(len(loose), sale.MaxCodeBytes)]
}

// AddCodes adds checked codes to an item's own, to be given out in that order.
// One that fails midway keeps what it has added, and is safe to repeat.
func (l *Ledger) AddCodes(ctx context.Context, item ItemKey, codes []string) (result sale.UploadedCodes, err error) {
	// The codes of a dropped item must not pass for duplicates.
	if err := l.SweepCodes(ctx); err != nil {
		return result, err
	}
	if result.Unused, err = l.postCodes(ctx, item, nil); err != nil {
		return result, err
	}
	fresh, err := l.unknownCodes(ctx, distinct(codes))
	if err != nil {
		return result, err
	} else if err := checkRoomForCodes(result.Unused, len(fresh)); err != nil {
		return result, err
	}
	for chunk := range slices.Chunk(fresh, codesPerPosting) {
		result.Unused, err = l.postCodes(ctx, item, chunk)
		for isServerError(err, errDuplicateKey) { // Another upload has just added one of them.
			if chunk, err = l.unknownCodes(ctx, chunk); err == nil {
				result.Unused, err = l.postCodes(ctx, item, chunk)
			}
		}
		if err != nil {
			return result, err
		}
		result.Added += int64(len(chunk))
	}
	result.Duplicates = int64(len(codes)) - result.Added
	return result, nil
}

func checkRoomForCodes(unused int64, more int) error {
	if unused+int64(more) > sale.MaxUnusedCodes {
		return sale.Errorf(sale.CodeTooLarge, "an item can have %d unused codes, and has %d, so %d more do not fit", sale.MaxUnusedCodes, unused, more)
	}
	return nil
}

func distinct(codes []string) (first []string) {
	seen := make(map[string]bool, len(codes))
	for _, code := range codes {
		if !seen[code] {
			seen[code], first = true, append(first, code)
		}
	}
	return first
}

// unknownCodes returns those that were neither uploaded nor minted before.
func (l *Ledger) unknownCodes(ctx context.Context, codes []string) (unknown []string, err error) {
	for chunk := range slices.Chunk(codes, maxRows) {
		var keys, mintable []string
		for _, code := range chunk {
			if keys = append(keys, looseKey(code)); sale.MayBeMinted(code) {
				mintable = append(mintable, code)
			}
		}
		known, err := collect(ctx, l.db, scanValue[string], "SELECT code FROM own_codes WHERE loose IN "+stringList(keys)+
			" UNION ALL SELECT code FROM coupons WHERE code IN "+stringList(mintable))
		if err != nil {
			return nil, fmt.Errorf("look for known codes: %w", err)
		}
		slices.Sort(known)
		for _, code := range chunk {
			if _, isKnown := slices.BinarySearch(known, code); !isKnown {
				unknown = append(unknown, code)
			}
		}
	}
	return unknown, nil
}

// postCodes adds codes in one transaction, if the item takes any.
func (l *Ledger) postCodes(ctx context.Context, item ItemKey, codes []string) (unused int64, err error) {
	err = l.post(ctx, []string{item.ActivityID}, func(p *posting) error {
		stock, err := p.stockForCodes(ctx, item)
		if err != nil {
			return err
		} else if err := checkRoomForCodes(stock.Codes.Unused(), len(codes)); err != nil {
			return err
		}
		s, rows := p.books[item.ActivityID].supplies[item.ItemID], bulk{head: "INSERT INTO own_codes (supply, serial, code, loose)"}
		if s.id == 0 {
			s.id = 1 + rand.Int64N(math.MaxInt64)
		}
		for _, code := range codes {
			rows.row().number(s.id).number(stock.Codes.Uploaded).str(code).str(looseKey(code))
			stock.Codes.Uploaded++
		}
		if unused = stock.Codes.Unused(); len(codes) > 0 {
			p.log.add(staff.ActorOf(ctx), itemLine(staff.UploadCodes, item, sale.Changed("unused_codes", unused-int64(len(codes)), unused)))
		}
		return rows.exec(ctx, p.tx)
	})
	return unused, err
}

// stockForCodes goes by the revision in force. An item that is only pending may
// be missing from the gate, which would then never hear of its codes.
func (p *posting) stockForCodes(ctx context.Context, key ItemKey) (*sale.ItemStock, error) {
	stock, err := p.namedStock(ctx, key)
	if err != nil {
		return nil, err
	}
	found, err := queryActivities(ctx, p.tx, "id = ?", key.ActivityID)
	if err != nil {
		return nil, err
	}
	switch item, _ := found[0].Spec.Item(key.ItemID); {
	case found[0].Gone():
		return nil, sale.Errorf(sale.CodeConflict, "the activity is archived or deleted, and gives out no more codes")
	case item.Coupon.OwnCodesPer() == "":
		return nil, sale.Errorf(sale.CodeConflict, `item %s does not use the shop's own codes; first set its coupon's codes to "own"`, key.ItemID)
	default:
		return stock, nil
	}
}

// SweepCodes deletes the codes of items that were dropped, which none of them
// had given out. They can then be uploaded again.
func (l *Ledger) SweepCodes(ctx context.Context) error {
	supplies, err := collect(ctx, l.db, scanValue[int64], "SELECT supply FROM dropped_supplies")
	for _, id := range supplies {
		for more := err == nil; more; {
			result, failure := l.db.ExecContext(ctx, "DELETE FROM own_codes WHERE supply = ? ORDER BY serial LIMIT ?", id, codesPerPosting)
			more, err = affected(result, failure), failure
		}
		if err == nil {
			_, err = l.db.ExecContext(ctx, "DELETE FROM dropped_supplies WHERE supply = ?", id)
		}
	}
	return failedTo("delete the codes of dropped items", err)
}
