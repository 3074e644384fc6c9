package httpapi

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

// keyTable is what a guard reads its keys from. These tests run on synctest's clock, which a real server cannot share.
type keyTable struct {
	mu       sync.Mutex
	keys     map[staff.Digest]staff.Key
	failure  error
	readings int
}

func guardOf(table *keyTable) *guard {
	table.keys = map[staff.Digest]staff.Key{}
	g := &guard{keys: keyring{read: func(context.Context) (map[staff.Digest]staff.Key, error) {
		table.mu.Lock()
		defer table.mu.Unlock()
		table.readings++
		return maps.Clone(table.keys), table.failure
	}}}
	g.flag("flagged", staff.AdminToken)
	return g
}

func (k *keyTable) add(key staff.Key) (token string) {
	token = staff.NewToken()
	k.keys[staff.DigestOf(token)] = key
	return token
}

func refusalOf(g *guard, token string) sale.Code {
	_, err := g.identify(token)
	return sale.CodeOf(err)
}

func TestAKeyWorksAtOnceAndStopsWithinASecond(t *testing.T) {
	for want, end := range map[sale.Code]func(*keyTable){
		sale.CodeUnauthorized: func(table *keyTable) { clear(table.keys) },
		sale.CodeUnavailable:  func(table *keyTable) { table.failure = errors.New("away") },
	} {
		synctest.Test(t, func(t *testing.T) {
			var table keyTable
			g := guardOf(&table)
			require.Empty(t, refusalOf(g, table.add(staff.Key{})))
			time.Sleep(time.Millisecond)
			token := table.add(staff.Key{})
			require.Empty(t, refusalOf(g, token), "the keys were read a moment before it was made")

			end(&table)
			time.Sleep(time.Second - time.Millisecond)
			assert.Equal(t, want, refusalOf(g, token))
			assert.Empty(t, refusalOf(g, "flagged"))
			assert.Equal(t, sale.CodeUnauthorized, refusalOf(g, "no key's token"))
		})
	}
}

func TestAKeyInSteadyUseNeverWaitsUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table keyTable
		g, expiresAt := guardOf(&table), time.Now().Add(10*time.Second)
		token := table.add(staff.Key{ExpiresAt: &expiresAt})
		for ; time.Now().Before(expiresAt); time.Sleep(10 * time.Millisecond) {
			require.Empty(t, refusalOf(g, token))
			require.Less(t, time.Since(g.keys.latest.Load().began), trustKeysFor/2)
		}
		assert.Equal(t, sale.CodeUnauthorized, refusalOf(g, token))
		synctest.Wait()
		assert.LessOrEqual(t, table.readings, 41)
	})
}

func TestWrongTokensShareAFewReadings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table keyTable
		g := guardOf(&table)
		var callers sync.WaitGroup
		for n := range 1000 {
			callers.Go(func() { assert.Equal(t, sale.CodeUnauthorized, refusalOf(g, staff.TokenPrefix+strconv.Itoa(n))) })
			time.Sleep(time.Millisecond)
		}
		callers.Wait()
		assert.LessOrEqual(t, table.readings, 22)
	})
}
