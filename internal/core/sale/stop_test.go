package sale_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
)

func switched(t *testing.T, onActivity, onItem string) sale.Definition {
	t.Helper()
	definition, err := sale.ParseDefinition("drop", fmt.Appendf(nil, `{%s "title": "Drop", "currency": "EUR",
		"starts_at": "2027-01-10T10:00:00Z", "ends_at": "2027-01-10T11:00:00Z",
		"items": [{%s "id": "a", "price": 0, "stock": 5}, {"id": "b", "price": 0, "stock": 5}]}`, onActivity, onItem))
	require.NoError(t, err)
	return definition
}

const on, off = `"enabled": true,`, `"enabled": false,`

func TestAnEnabledDefinitionKeepsTheETagThatClientsHold(t *testing.T) {
	const released = `"4a3c58e6360e55d69e6916b8"`
	assert.Equal(t, released, switched(t, "", "").ETag())
	assert.Equal(t, released, switched(t, on, on).ETag())
	assert.NotEqual(t, released, switched(t, on, off).ETag())
}

func TestShoppersMeetWhatIsDisabledAsPaused(t *testing.T) {
	states := func(d sale.Definition, now time.Time) [3]sale.State {
		spec := sale.Spec{Definition: d}
		return [3]sale.State{spec.Phase(now), spec.ItemState(d.Items[0], sale.StateOpen, now), spec.ItemState(d.Items[1], sale.StateOpen, now)}
	}
	whole, one := switched(t, off, on), switched(t, on, off)
	assert.Equal(t, [3]sale.State{sale.StatePaused, sale.StatePaused, sale.StatePaused}, states(whole, whole.StartsAt))
	assert.Equal(t, [3]sale.State{sale.StateOpen, sale.StatePaused, sale.StateOpen}, states(one, one.StartsAt))
	assert.Equal(t, [3]sale.State{sale.StateEnded, sale.StateEnded, sale.StateEnded}, states(whole, whole.EndsAt))
}

func TestStopsOnlyEverDisable(t *testing.T) {
	before := switched(t, off, "")
	after, changed := before.Stopped(sale.Stops{Items: []string{"a", "unknown"}})
	require.True(t, changed)
	assert.Equal(t, switched(t, off, off), after)
	assert.Equal(t, switched(t, off, ""), before)
	_, changed = after.Stopped(after.Stops())
	assert.False(t, changed)
}
