package chaos

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/client"
)

// entrant is one shopper's entry or claim in the draw, and all that they were told of it.
type entrant struct {
	claim
	isClaim bool
	sent    time.Time
	// entry is 0 until a reply names it.
	entry     sale.EntryID
	withdrawn bool
}

// lottery is the draw that runs beside a run's sale. Each of its shoppers comes once.
type lottery struct {
	shop  *shop
	terms sale.Definition

	mu       sync.Mutex
	entrants []entrant
}

// newDrawTerms returns a draw that starts before, during or after a run's fault.
func newDrawTerms(activityID string, random *rand.Rand) sale.Definition {
	now, header := time.Now().Truncate(time.Millisecond), sale.DefaultHeader()
	header.Title, header.Currency, header.OfferSeconds, header.PayWithinSeconds = "Chaos draw", currency, 1, 1
	header.Draw, header.Waitlist = &sale.Draw{OpensAt: now.Add(-time.Minute)}, true
	header.StartsAt, header.EndsAt = now.Add(between(random, 500*time.Millisecond, 1800*time.Millisecond)), now.Add(time.Hour)
	header.Pools, header.MaxPerShopper = []sale.Pool{{ID: "hall", Stock: 5}}, 2
	return sale.Definition{ID: activityID, Header: header, Items: []sale.Item{
		{ID: "left", Title: "Left", Price: 200, Stock: sale.NoOwnStock, Pool: "hall", MaxQuantity: 2},
		{ID: "right", Title: "Right", Price: 300, Stock: sale.NoOwnStock, Pool: "hall", MaxQuantity: 2},
	}}
}

// visit is one shopper's entry, which they may withdraw or look for, or a script's claim.
func (l *lottery) visit(ctx, going context.Context, random *rand.Rand, entrance string) {
	wish := claim{shopper: l.shop.stranger(), item: l.terms.Items[random.IntN(2)].ID, quantity: 1 + random.Int64N(2)}
	e, path := entrant{claim: wish, isClaim: random.IntN(3) == 0, sent: time.Now()}, entrance+"/api/v1/activities/"+l.terms.ID
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.entrants = append(l.entrants, e)
	}()
	if e.isClaim {
		if l.shop.claimURL(wish.item) == "" {
			l.shop.reread(ctx, entrance)
		}
		e.claim = l.shop.claim(ctx, entrance, wish)
		return
	}
	request := harness.Request{Method: http.MethodPost, Path: path + "/items/" + wish.item + "/entries", Token: l.shop.token(wish.shopper),
		Body: map[string]int64{"quantity": wish.quantity}}
	status, reply := send[struct {
		ID sale.EntryID `json:"entry_id"`
	}](ctx, l.shop, request)
	e.entry, e.answered, request.Body = reply.ID, time.Now(), nil
	if status/100 == 4 {
		e.answer = refused
		return
	}
	pause(going, time.Duration(random.IntN(600))*time.Millisecond)
	if e.entry != 0 && random.IntN(5) == 0 {
		request.Path = path + "/entries/" + e.entry.String() + "/withdraw"
		status, _ := send[problem](ctx, l.shop, request)
		e.withdrawn = status == http.StatusOK
		return
	}
	request.Method, request.Path = http.MethodGet, path+"/entries"
	if _, own := send[sale.Page[sale.ShopEntry]](ctx, l.shop, request); len(own.Data) > 0 {
		if e.entry == 0 {
			e.entry, e.answered = own.Data[0].ID, time.Now()
		}
		if own.Data[0].OrderID != nil {
			e.order = *own.Data[0].OrderID
		}
	}
}

// reckon gives winners time to pay, so that the line comes to rest, and returns the promises that it broke.
func (l *lottery) reckon(ctx context.Context, admin *client.Client, db *sql.DB, patience time.Duration) (found findings, err error) {
	l.terms.OfferSeconds, l.terms.PayWithinSeconds = 3600, 3600
	if !within(ctx, patience, func() bool {
		_, err = admin.PutActivity(ctx, l.terms)
		return err == nil
	}) {
		found.add(stranded, 1, "the draw could not be edited: %v", err)
		return found, nil
	}
	within(ctx, patience, func() bool {
		var stored storedLine
		if stored, err = readLine(ctx, db, l.terms.ID); err == nil {
			found = checkLine(l.entrants, stored, l.terms)
		}
		return err == nil && len(found) == 0
	})
	if err != nil {
		return nil, fmt.Errorf("reckon the draw: %w", err)
	}
	return found, nil
}
