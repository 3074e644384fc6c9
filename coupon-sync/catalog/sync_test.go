package catalog

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/stacktest"
)

var (
	reviseCall  = stacktest.Script("revise")
	listCall    = stacktest.Script("index_publish")
	inspectCall = stacktest.Script("inspect")
)

func TestAClaimJustBeforeADeletionStopsIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.redis.Before(reviseCall, func() { f.win("alice") })
	f.requireRefused(f.slow.Apply(t.Context(), f.deletion())[0], sale.CodeConflict)
	f.requireInStep(4)
}

func TestAClaimJustAfterADeletionLoses(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.redis.After(reviseCall, func() {
		decision, err := f.claim("alice")
		require.NoError(t, err)
		assert.NotEqual(t, gate.Won, decision.Answers[0].Verdict)
	})
	f.mustApply(f.slow, f.deletion())
	assert.Empty(t, f.listed())
}

func TestARequestLearnsWhatAnotherProcessMadeOfItsEdit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.win("alice")
	f.win("bob")
	finish := func() {
		f.finishEdits(f.other)
		require.Nil(t, f.row().Pending)
	}

	f.redis.Before(reviseCall, finish)
	f.requireRefused(f.slow.Apply(t.Context(), withStock(1))[0], sale.CodeStockBelowTaken)
	f.requireInStep(3)

	f.redis.Before(reviseCall, finish)
	f.mustApply(f.slow, withStock(2))
	f.requireInStep(0)
}

func TestTheKeeperLeavesAnEditToItsRequest(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.redis.Before(reviseCall, func() {
		f.finishEdits(f.slow)
		assert.NotNil(t, f.row().Pending)
	})
	f.mustApply(f.slow, withStock(9))
	f.requireInStep(9)
}

func TestALateAnswerDoesNotDecideTheNextEdit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.win("alice")
	f.win("bob")
	f.record(withStock(9))
	f.redis.After(reviseCall, func() {
		f.finishEdits(f.other)
		f.record(withStock(1))
	})
	f.finishEdits(f.slow)
	require.NotNil(t, f.row().Pending)

	f.finishEdits(f.other)
	assert.Equal(t, sale.CodeStockBelowTaken, f.row().Refusal.Code)
	f.requireInStep(7)
}

func disabling(stops sale.Stops) Edit {
	return Disable(drop, func(sale.Definition) sale.Stops { return stops })
}

func TestAnEditKeepsTheStopsThatCameWhileItWaited(t *testing.T) {
	t.Parallel()
	shoe, whole := sale.Stops{Items: []string{"shoe"}}, sale.Stops{Activity: true}
	for name, test := range map[string]struct {
		earlier, meanwhile []Edit
		want               sale.Stops
	}{
		"overtaken once":            {meanwhile: []Edit{disabling(shoe)}, want: shoe},
		"overtaken twice":           {meanwhile: []Edit{disabling(shoe), SetPaused(drop, "", true)}, want: shoe},
		"behind another edit":       {earlier: []Edit{withStock(7)}, meanwhile: []Edit{disabling(whole)}, want: whole},
		"not a stop that was there": {earlier: []Edit{withStock(7), disabling(shoe)}, meanwhile: []Edit{disabling(whole)}, want: whole},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			for _, edit := range test.earlier {
				f.record(edit)
			}
			f.redis.Before(reviseCall, func() {
				for _, edit := range test.meanwhile {
					f.record(edit)
				}
			})
			f.mustApply(f.slow, withStock(9))
			assert.Equal(t, test.want, f.row().Spec.Stops())
			f.requireInStep(9)
		})
	}
}

func TestARowThatChangesWhileItIsListedStaysUnsynced(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*fixture){
		"an edit":   func(f *fixture) { f.record(withStock(7)) },
		"a rebuild": func(f *fixture) { require.NoError(f, f.other.wantRebuild(f.Context(), []string{drop}, always)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.record(withStock(9))
			f.redis.After(listCall, func() { change(f) })
			f.finishEdits(f.slow)
			assert.True(t, f.row().Unsynced)
		})
	}
}

func TestALateListingDoesNotBringBackAnOldRevision(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.record(withStock(9))
	f.redis.Before(listCall, func() { f.mustApply(f.other, withStock(7)) })
	f.finishEdits(f.slow)
	f.requireInStep(7)
}

func TestALateListingOfADeletedActivityIsMended(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.record(withStock(9))
	f.redis.Before(listCall, func() { f.mustApply(f.other, f.deletion()) })
	f.finishEdits(f.slow)
	require.NotEmpty(t, f.listed())

	require.NoError(t, f.other.checkIndex(t.Context()))
	assert.Empty(t, f.listed())
}

func TestALateRemovalSparesANewActivityWithTheSameID(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.record(f.deletion())
	f.redis.Before(listCall, func() {
		f.finishEdits(f.other)
		f.mustApply(f.other, withStock(3))
	})
	f.finishEdits(f.slow)
	f.requireInStep(3)
}

func TestAnEditDuringACheckIsNoReasonToRebuild(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.redis.Before(inspectCall, func() { f.mustApply(f.other, withStock(9)) })
	_, err := f.slow.sweep(t.Context())
	require.NoError(t, err)
	f.requireInStep(9)

	// The same difference with no edit behind it is one.
	row := f.row()
	require.NoError(t, f.other.Gates.Revise(t.Context(), []gate.Revision{{Spec: row.Spec, Number: row.Revision + 1, Epoch: row.Epoch}})[0])
	_, err = f.slow.sweep(t.Context())
	require.NoError(t, err)
	assert.True(t, f.row().RebuildWanted)
}

func TestNoOrderIsDeniedAtTheMomentWhenTheIndexIsBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	id := f.win("alice").Answers[0].OrderID
	f.wipeRedis()
	f.redis.After(stacktest.Script("index_finish"), func() {
		_, _, err := f.other.Gates.FindQueued(t.Context(), id)
		assert.ErrorIs(t, err, gate.ErrNotOpen)
	})
	require.NoError(t, f.slow.restoreIndex(t.Context()))
	assert.NotEmpty(t, f.listed())
}
