package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/client"
)

type couponsCommand struct {
	clientFlags

	Upload couponsUploadCommand `cmd:"" help:"Add the shop's own codes to an item, from a list or a table. Repeating it is safe."`
	Void   couponsVoidCommand   `cmd:"" help:"Void the unspent coupons that an item has issued so far. This cannot be undone."`
	Extend couponsExtendCommand `cmd:"" help:"Give the unspent coupons that an item has issued so far a later expiry."`
}

type couponArguments struct {
	activityArgument
	Item string `arg:"" help:"The item's id."`
}

type couponsVoidCommand struct{ couponArguments }

func (c *couponsVoidCommand) Run(ctx context.Context, parent *couponsCommand) error {
	return report(&parent.clientFlags, describeChanged("voided"), func(admin *client.Client) (sale.ChangedCoupons, error) {
		return admin.VoidCoupons(ctx, c.ID, c.Item)
	})
}

type couponsExtendCommand struct {
	couponArguments
	ExpiresAt time.Time `required:"" placeholder:"TIME" help:"The new expiry, such as 2027-02-01T00:00:00+08:00."`
}

func (c *couponsExtendCommand) Run(ctx context.Context, parent *couponsCommand) error {
	return report(&parent.clientFlags, describeChanged("extended"), func(admin *client.Client) (sale.ChangedCoupons, error) {
		return admin.ExtendCoupons(ctx, c.ID, c.Item, c.ExpiresAt)
	})
}

func describeChanged(how string) func(sale.ChangedCoupons) string {
	return func(c sale.ChangedCoupons) string { return fmt.Sprintf("Coupons %s: %d\n", how, c.Changed) }
}

func formatCoupon(item sale.AdminItem, currency string) string {
	switch {
	case item.Coupon == nil:
		return noValue
	case item.UnusedCodes != nil:
		return fmt.Sprintf("%s (%d unused)", formatTerms(item.Coupon, currency), *item.UnusedCodes)
	default:
		return formatTerms(item.Coupon, currency)
	}
}

func formatTerms(t *sale.CouponTerms, currency string) string {
	parts := []string{map[sale.CouponKind]string{
		sale.KindAmount: formatMoney(t.Value, currency), sale.KindPercent: fmt.Sprintf("%d%%", t.Percent), sale.KindFreeShipping: "free shipping",
	}[t.Kind()]}
	add := func(applies bool, part string) {
		if applies {
			parts = append(parts, part)
		}
	}
	add(t.MaxValue > 0, "at most "+formatMoney(t.MaxValue, currency))
	add(t.MinSpend > 0, "from "+formatMoney(t.MinSpend, currency))
	add(t.ValidForSeconds > 0, "for "+formatValidity(t.ValidForSeconds))
	if t.ExpiresAt != nil {
		parts = append(parts, "until "+formatTime(*t.ExpiresAt))
	}
	add(t.Per == sale.PerUnit, "per unit")
	add(t.Codes == sale.CodesOwn, "own codes")
	return strings.Join(parts, ", ")
}

func formatValidity(seconds int64) string {
	const day = 24 * 60 * 60
	if seconds%day == 0 {
		return fmt.Sprintf("%d d", seconds/day)
	}
	return fmt.Sprintf("%d s", seconds)
}
