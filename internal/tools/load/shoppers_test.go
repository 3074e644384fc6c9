package load

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryShopperIsNewAndHasTheirOwnToken(t *testing.T) {
	const count = 1001
	sign := func(id string) string { return "signed " + id }
	seen := map[string]bool{}
	for range 2 {
		shoppers := NewShoppers(count, sign)
		for n := range count {
			require.Equal(t, sign(shoppers.ID(n)), shoppers.Token(n))
			seen[shoppers.ID(n)] = true
		}
	}
	require.Len(t, seen, 2*count)
}
