package demo

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
	"flashsale/internal/tools/load"
)

const (
	// A draw that nobody has entered is kept between these two times away.
	leastNotice, mostNotice = 20 * time.Second, time.Minute
	// The rivals never pay, so a visitor who loses moves up the line, and gets a turn.
	rivals, pairs, offerSeconds = 7, 4, 45
)

// KeepDraw keeps a draw taking entries until ctx ends. It is put off until a visitor
// enters. Then some rivals enter too, and once it starts, the next one opens.
func (d *Demo) KeepDraw(ctx context.Context) {
	defer d.shop.Close()
	for working := true; working; working = loop.Sleep(ctx, time.Second) == nil {
		_ = d.tend(ctx) // The services log their own troubles, and the next round tries again.
	}
}

func (d *Demo) tend(ctx context.Context) error {
	id := fmt.Sprintf("%s-draw-%d", baseID, d.drawNumber)
	activity, err := d.admin.Activity(ctx, id)
	var entries int64
	for _, item := range activity.Items {
		entries += item.Entries.Total()
	}
	switch left := time.Until(activity.StartsAt); {
	case sale.CodeOf(err) == sale.CodeNotFound:
	case err != nil:
		return err
	case left <= 0 || activity.EndedAt != nil:
		d.drawNumber++
		return d.tend(ctx)
	case entries > 0:
		return d.enterRivals(id, entries)
	case left > leastNotice:
		return nil
	}
	_, err = d.admin.PutActivity(ctx, drawDefinition(id, d.drawNumber, time.Now()))
	return err
}

// enterRivals may be repeated: a rival who has entered is refused.
func (d *Demo) enterRivals(id string, entries int64) (err error) {
	for n := 1; n <= rivals && entries <= rivals && err == nil; n++ {
		_, err = d.shop.Do(load.Request{
			Method: http.MethodPost, Path: "/api/v1/activities/" + id + "/items/sneakers/entries", Token: d.sign(fmt.Sprintf("rival-%d", n)),
		})
	}
	return err
}

func drawDefinition(id string, number int, now time.Time) sale.Definition {
	header, now := sale.DefaultHeader(), now.UTC().Truncate(time.Second)
	header.Title = fmt.Sprintf("Sneaker draw no. %d", number)
	header.Description = "Enter, and seven simulated rivals join you. The draw is within a minute, and you can check it yourself."
	header.Draw, header.StartsAt, header.EndsAt = &sale.Draw{OpensAt: now}, now.Add(mostNotice), now.Add(10*time.Minute)
	header.Currency, header.OfferSeconds = "USD", offerSeconds
	return sale.Definition{ID: id, Header: header, Items: []sale.Item{{
		ID: "sneakers", Title: "Anniversary sneakers", Description: "A pair that is not paid for goes to the next in line.",
		Price: 12900, Stock: pairs, MaxQuantity: 1,
	}}}
}
