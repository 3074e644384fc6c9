package snapshot

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
)

func TestEachRoundHasItsOwnCodeOnEveryNode(t *testing.T) {
	l := listing("drop", 1)
	start, shoe := l.Spec.StartsAt, &l.Spec.Items[0]
	l.Secret, l.Spec.EarlyAccess = "secret", &sale.EarlyAccess{StartsAt: start.Add(-time.Minute)}
	shoe.Stock, shoe.Releases = 9, []sale.Release{{At: start.Add(time.Minute), Units: 2}, {At: start.Add(2 * time.Minute), Units: 3}}
	boot := *shoe
	boot.ID = "boot"
	l.Spec.Items = append(l.Spec.Items, boot)
	a, urls := newActivity(l, nil), map[string]bool{}
	shown := func(a *Activity, now time.Time) sale.ShopItem {
		var view sale.ShopActivity
		require.NoError(t, json.Unmarshal([]byte(string(a.Rendered(now, 1).Text)+"]}"), &view))
		return view.Items[0]
	}

	assert.Empty(t, shown(a, start.Add(-time.Minute-1)).ClaimURL)
	for minute, remaining := range []int64{4, 4, 6, 9} {
		since := start.Add(time.Duration(minute-1) * time.Minute)
		first := shown(a, since)
		assert.Equal(t, remaining, first.Remaining)
		assert.Equal(t, a.Item("shoe").Code(since), first.ClaimCode)
		assert.Equal(t, first, shown(a, since.Add(time.Minute-1)))
		assert.Equal(t, first, shown(newActivity(l, nil), since), "another node")
		urls[first.ClaimURL] = true
	}
	assert.Len(t, urls, 4)

	assert.NotEqual(t, a.Item("shoe").Code(start), a.Item("boot").Code(start))
	l.Secret = "another"
	assert.NotEqual(t, a.Item("shoe").Code(start), newActivity(l, nil).Item("shoe").Code(start))
}
