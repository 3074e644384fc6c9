package draw

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"flashsale/internal/core/draw/beacon"
	"flashsale/internal/core/sale"
)

// Disagreement says how what is published of a draw fails the check.
type Disagreement struct {
	Detail string
	// MayPass is set if a line that is being served can look like this for a moment.
	MayPass bool
}

func (d *Disagreement) Error() string { return d.Detail }

func disagree(format string, args ...any) error {
	return &Disagreement{Detail: fmt.Sprintf(format, args...)}
}

// Witness is what the one who checks knows from elsewhere. All of it may be empty.
type Witness struct {
	// Commitment and EntriesSHA256 were saved before the draw.
	Commitment, EntriesSHA256 string
	// ChainHash names the chain that the draw must have used. With none, that is
	// quicknet or no chain. Chain has its values, if they need not come from the record.
	ChainHash string
	Chain     *beacon.Chain
}

// CheckRecord repeats the sums of a record that is drawn.
func CheckRecord(r Record, w Witness) error {
	switch {
	case w.Commitment != "" && w.Commitment != r.Commitment:
		return disagree("the commitment is %.64s, and not the one that was saved", r.Commitment)
	case w.EntriesSHA256 != "" && w.EntriesSHA256 != r.EntriesSHA256:
		return disagree("the list's hash is %.64s, and not the one that was saved", r.EntriesSHA256)
	// A longer secret could hold a colon, and so stand for several seeds' texts.
	case !beacon.IsHash(r.Secret) || Commitment(r.Secret) != r.Commitment:
		return disagree("the secret is not the one that the commitment promised")
	}
	if err := checkBeacon(r, w); err != nil {
		return err
	}
	if Seed(r.Secret, r.EntriesSHA256, r.Randomness()) != r.Seed {
		return disagree("the seed does not follow from the secret, the list's hash and the beacon")
	}
	return nil
}

func checkBeacon(r Record, w Witness) error {
	if r.Beacon == nil {
		if w.ChainHash != "" {
			return disagree("the draw used no beacon, so not the chain that was named")
		}
		return nil
	}
	chain, err := w.trusted(r.Beacon)
	if err != nil {
		return err
	}
	if round := RoundFor(chain, r.SealedAt); r.Beacon.Round != round {
		return disagree("the draw used round %d, but the time of its sealing calls for %d", r.Beacon.Round, round)
	}
	randomness, err := chain.Randomness(r.Beacon.Round, r.Beacon.Signature)
	if err != nil {
		return disagree("%v", err)
	}
	if randomness != r.Beacon.Randomness {
		return disagree("the randomness does not follow from the beacon's signature")
	}
	return nil
}

func (w Witness) trusted(used *Beacon) (beacon.Chain, error) {
	quicknet := beacon.Quicknet()
	switch hash := cmp.Or(w.ChainHash, quicknet.Hash); {
	case used.Chain != hash:
		return quicknet, disagree("the draw used the chain %.64s, which is not trusted; if you know it to be a public one, name it with --chain", used.Chain)
	case hash == quicknet.Hash:
		return quicknet, nil
	case w.Chain != nil:
		return *w.Chain, nil
	case used.Info == nil || used.Info.Sum() != hash || used.Info.Usable() != nil:
		return quicknet, disagree("the record's key and times are not shown to be those of the chain; give --chain its address")
	default:
		return *used.Info, nil
	}
}

// List is a sealed list that agrees with its record.
type List struct {
	ids   []sale.EntryID
	wants []want
	items map[string]int32
}

type want struct{ item, quantity int32 }

// maxItems bounds what a false list can make its reader keep.
const maxItems = 100_000

// ReadList reads the text of a sealed list, and holds it to the record.
func ReadList(r Record, text io.Reader) (*List, error) {
	if r.Entries == nil || *r.Entries < 0 || *r.Entries > sale.MaxEntries {
		return nil, disagree("the record has no possible number of entries")
	}
	count, digest := int(*r.Entries), sha256.New()
	l := &List{ids: make([]sale.EntryID, 0, count), wants: make([]want, 0, count), items: map[string]int32{}}
	err := ParseEntries(io.TeeReader(text, digest), func(e Entry) error {
		item, known := l.items[e.ItemID]
		if !known {
			item = int32(len(l.items))
			l.items[e.ItemID] = item
		}
		switch n := len(l.ids); {
		case n == count || item == maxItems:
			return disagree("the list is longer than the record says, or than any can be")
		case n > 0 && e.ID <= l.ids[n-1]:
			return disagree("entry %s is listed twice, or out of order", e.ID)
		}
		l.ids, l.wants = append(l.ids, e.ID), append(l.wants, want{item, int32(e.Quantity)})
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(l.ids) != count:
		return nil, disagree("the list has %d entries, and the record says %d", len(l.ids), count)
	case hex.EncodeToString(digest.Sum(nil)) != r.EntriesSHA256:
		return nil, disagree("the list of entries is not the one that was sealed: its hash differs")
	}
	return l, nil
}

// Tally counts a draw's entries by what has become of them.
type Tally struct {
	Won       int `json:"won"`
	Waiting   int `json:"waiting"`
	Lost      int `json:"lost"`
	Withdrawn int `json:"withdrawn"`
	// Skipped counts by reason.
	Skipped map[sale.SkipReason]int `json:"skipped"`
}

// add reports whether an entry can have that outcome.
func (t *Tally) add(o Outcome) bool {
	switch o {
	case Outcome{Status: sale.EntryWon}:
		t.Won++
	case Outcome{Status: sale.EntryWaiting}:
		t.Waiting++
	case Outcome{Status: sale.EntryLost}:
		t.Lost++
	case Outcome{Status: sale.EntryWithdrawn}:
		t.Withdrawn++
	case Outcome{sale.EntrySkipped, sale.SkippedBlocked}, Outcome{sale.EntrySkipped, sale.SkippedLimitReached}:
		t.Skipped[o.Reason]++
	default:
		return false
	}
	return true
}

// CheckResults holds the results to the order that the seed gives, and checks that no
// entry is left waiting, or has lost, before a winner of its item and no smaller quantity.
func (l *List) CheckResults(seed string, text io.Reader) (Tally, error) {
	type unserved struct {
		Result
		quantity int32
	}
	order, place := Order(seed, l.ids), 0
	tally := Tally{Skipped: map[sale.SkipReason]int{}}
	smallest := make([]unserved, len(l.items))
	err := eachLine(text, "results", func(id sale.EntryID, status, reason string) error {
		if place == len(order) {
			return disagree("there are more results than entries")
		}
		index, result := order[place], Result{id, Outcome{sale.EntryStatus(status), sale.SkipReason(reason)}}
		place++
		wanted := l.wants[index]
		switch before := &smallest[wanted.item]; {
		case id != l.ids[index]:
			return disagree("place %d belongs to entry %s, but the results give it to %s", place, l.ids[index], id)
		case !tally.add(result.Outcome):
			return disagree("entry %s has no known status and reason: %q, %q", id, status, reason)
		case result.Status == sale.EntryWon && before.ID != 0 && before.quantity <= wanted.quantity:
			return &Disagreement{
				Detail:  fmt.Sprintf("entry %s was passed over: it is %s, but %s, which came after it, has won", before.ID, before.Status, id),
				MayPass: before.Status == sale.EntryWaiting,
			}
		case result.Status != sale.EntryWaiting && result.Status != sale.EntryLost:
		case before.ID == 0 || wanted.quantity < before.quantity:
			*before = unserved{result, wanted.quantity}
		}
		return nil
	})
	if err == nil && place < len(order) {
		err = disagree("there are %d results for %d entries", place, len(order))
	}
	return tally, err
}
