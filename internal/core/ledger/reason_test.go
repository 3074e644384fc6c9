package ledger_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/ledger/ledgertest"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

func loggedReasons(t *testing.T, l *ledgertest.Ledger) (reasons []string) {
	t.Helper()
	lines, _, err := l.Log(t.Context(), ledger.LogFilter{}, 0, 100)
	require.NoError(t, err)
	for _, line := range lines {
		if line.Reason != nil {
			reasons = append(reasons, *line.Reason)
		}
	}
	return reasons
}

func TestAReasonLosesCodesHoweverTypedAndTokens(t *testing.T) {
	l, ctx := ledgertest.Open(t), staff.Acting(t.Context(), staff.AdminToken)
	l.Sell("a", sale.Item{Stock: 9, Coupon: &sale.CouponTerms{Value: 5}})
	l.Sell("own", sale.Item{Stock: 9, Coupon: &sale.CouponTerms{Value: 5, Codes: sale.CodesOwn}})
	_, err := l.AddCodes(t.Context(), ledger.ItemKey{ActivityID: "own", ItemID: "i"}, []string{"SUMMER-77", "BOT"})
	require.NoError(t, err)
	orders := l.Win("a", 1, 1)
	own, other := *orders[0].CouponCode, *orders[1].CouponCode
	asShown := strings.Join([]string{other[:4], other[4:8], other[8:12], other[12:]}, " ")
	given := "bot sold " + strings.ToLower(own) + ", so " + asShown + " 换成summer77了 RF20261231000123 " + staff.NewToken()
	const kept = "bot sold [code], so [code] 换成[code]了 RF20261231000123 [token]"

	_, err = l.Refund(ctx, orders[0], sale.Refund{Reason: given})
	require.NoError(t, err)
	assert.Equal(t, kept, *l.Reread(orders[0]).RefundReason)
	request := sale.BlockRequest{ShopperIDs: []string{"ann"}, Reason: given}
	_, err = l.Block(ctx, request)
	require.NoError(t, err)
	blocks, _, err := l.Blocks(ctx, "ann", "", false, 1)
	require.NoError(t, err)
	assert.Equal(t, kept, *blocks[0].Reason)
	_, err = l.Unblock(ctx, request)
	require.NoError(t, err)
	assert.Equal(t, []string{kept, kept, kept}, loggedReasons(t, l))
}
