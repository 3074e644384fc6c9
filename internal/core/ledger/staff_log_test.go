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

func changeAs(t *testing.T, l *ledgertest.Ledger, name string, change func(*ledger.Activity)) {
	t.Helper()
	ctx := staff.Acting(t.Context(), staff.Actor{Name: name})
	require.NoError(t, l.ChangeActivities(ctx, []string{"a"}, func(_ string, a *ledger.Activity) *ledger.Activity {
		change(a)
		return a
	}))
}

func TestAStopAndTheEditThatItOvertakesKeepTheirAuthors(t *testing.T) {
	l := ledgertest.Open(t)
	l.Sell("a", sale.Item{Stock: 1})
	changeAs(t, l, "editor", func(a *ledger.Activity) {
		edited := *a.Spec
		edited.Title = "New"
		a.Propose(&edited)
	})
	changeAs(t, l, "stopper", func(a *ledger.Activity) {
		spec, pending := *a.Spec, *a.Pending
		spec.Paused, pending.Paused = true, true
		a.Overtake(&spec, &pending)
	})
	changeAs(t, l, "bystander", (*ledger.Activity).Accept)

	lines, _, err := l.Log(t.Context(), ledger.LogFilter{}, 0, 10)
	require.NoError(t, err)
	require.Len(t, lines, 2)
	assert.Equal(t, []string{"stopper", "editor"}, []string{lines[0].Actor, lines[1].Actor})
	assert.Equal(t, []sale.FieldChange{sale.Changed("paused", false, true)}, lines[0].Changes)
	assert.Equal(t, []sale.FieldChange{sale.Changed("title", "", "New")}, lines[1].Changes)
}

func TestAPageOfLargeEditsEndsEarly(t *testing.T) {
	l := ledgertest.Open(t)
	l.Sell("a", sale.Item{Stock: 1})
	for _, letter := range "abcde" {
		changeAs(t, l, "editor", func(a *ledger.Activity) {
			edited := *a.Spec
			edited.Description = strings.Repeat(string(letter), 1<<20)
			a.Spec = &edited
		})
	}
	first, more, err := l.Log(t.Context(), ledger.LogFilter{}, 0, 10)
	require.NoError(t, err)
	require.True(t, more)
	rest, more, err := l.Log(t.Context(), ledger.LogFilter{}, first[len(first)-1].ID, 10)
	require.NoError(t, err)
	assert.False(t, more)
	assert.Equal(t, 5, len(first)+len(rest))
}

func TestADeadLetterQuotesNoCode(t *testing.T) {
	l := ledgertest.Open(t)
	require.NoError(t, l.Park(t.Context(), ledger.Parked{Body: "junk", Cause: "Error 1062 (23000): Duplicate entry 'SUMMER-7' for key 'PRIMARY'"}))
	parked, err := l.ParkedMessages(t.Context(), ledger.ParkedFilter{}, 0, 1)
	require.NoError(t, err)
	assert.Equal(t, "Error 1062 (23000): Duplicate entry for key 'PRIMARY'", parked[0].Cause)
}
