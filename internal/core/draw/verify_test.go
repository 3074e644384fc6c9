package draw

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/draw/beacon"
	"flashsale/internal/core/draw/beacon/beacontest"
	"flashsale/internal/core/sale"
)

// Quicknet's round 1000, as the League of Entropy published it.
func publishedRound() *Beacon {
	return &Beacon{
		Chain: beacon.Quicknet().Hash, Round: 1000,
		Signature:  "b44679b9a59af2ec876b1a6b1ad52ea9b1615fc3982b19576350f93447cb1125e342b73a8dd2bacbe47e4b6b63ed5e39",
		Randomness: "fe290beca10872ef2fb164d2aa4442de4566183ec51c56ff3cd603d930e54fdd",
	}
}

func drawn(used *Beacon, sealedAt time.Time) Record {
	r := Record{State: Drawn, Secret: hash("any"), EntriesSHA256: hash("list"), Beacon: used, SealedAt: sealedAt}
	r.Commitment, r.Seed = Commitment(r.Secret), Seed(r.Secret, r.EntriesSHA256, r.Randomness())
	return r
}

func requireDisagreement(t *testing.T, err error, detail string) {
	t.Helper()
	require.ErrorAs(t, err, new(*Disagreement))
	require.ErrorContains(t, err, detail)
}

func TestARecordWithAPublishedRoundHoldsUntilAnythingChanges(t *testing.T) {
	sealedAt, other := beacon.Quicknet().Due(1000).Add(-WitnessTime), hash("other")
	honest := drawn(publishedRound(), sealedAt)
	require.NoError(t, CheckRecord(honest, Witness{}))
	require.NoError(t, CheckRecord(honest, Witness{Commitment: honest.Commitment, EntriesSHA256: honest.EntriesSHA256}))
	require.NoError(t, CheckRecord(drawn(nil, sealedAt), Witness{}))

	for detail, change := range map[string]func(*Record, *Witness){
		"the secret is not":        func(r *Record, _ *Witness) { r.Secret = other },
		"the seed does not":        func(r *Record, _ *Witness) { r.Beacon = nil },
		"the commitment is":        func(_ *Record, w *Witness) { w.Commitment = other },
		"the list's hash is":       func(_ *Record, w *Witness) { w.EntriesSHA256 = other },
		"calls for 1001":           func(r *Record, _ *Witness) { r.SealedAt = sealedAt.Add(time.Millisecond) },
		"calls for 999":            func(r *Record, _ *Witness) { r.SealedAt = sealedAt.Add(-3 * time.Second) },
		"is not the chain's":       func(r *Record, _ *Witness) { r.Beacon.Round, r.SealedAt = 1001, sealedAt.Add(time.Second) },
		"the randomness does not":  func(r *Record, _ *Witness) { r.Beacon.Randomness = other; *r = drawn(r.Beacon, sealedAt) },
		"which is not trusted":     func(_ *Record, w *Witness) { w.ChainHash = other },
		"the draw used no beacon,": func(r *Record, w *Witness) { *r, w.ChainHash = drawn(nil, sealedAt), other },
	} {
		record, witness := drawn(publishedRound(), sealedAt), Witness{}
		change(&record, &witness)
		requireDisagreement(t, CheckRecord(record, witness), detail)
	}
}

func TestAnOperatorsOwnChainCountsOnlyIfItIsNamed(t *testing.T) {
	own := beacontest.Start()
	own.Close()
	sealedAt := time.Now()
	used := &Beacon{Chain: own.Hash, Info: &own.Chain, Round: RoundFor(own.Chain, sealedAt)}
	used.Signature = own.Sign(used.Round)
	used.Randomness, _ = own.Randomness(used.Round, used.Signature)
	record := drawn(used, sealedAt)

	requireDisagreement(t, CheckRecord(record, Witness{}), "which is not trusted")
	require.NoError(t, CheckRecord(record, Witness{ChainHash: own.Hash}))

	used.Chain = beacon.Quicknet().Hash
	assert.Error(t, CheckRecord(record, Witness{}), "the record's key must not pass for quicknet's")
	used.Chain = hash("a public chain")
	requireDisagreement(t, CheckRecord(record, Witness{ChainHash: used.Chain}), "not shown to be those of the chain")
	require.NoError(t, CheckRecord(record, Witness{ChainHash: used.Chain, Chain: &own.Chain}))
}

func sealed(text string) Record {
	return Record{Entries: new(int64(strings.Count(text, "\n"))), EntriesSHA256: hash(text)}
}

func TestAListMustBeTheSealedOneAndHaveEachEntryOnce(t *testing.T) {
	const text = "9,shoe,1\n10,shoe,2\n"
	for _, honest := range []string{text, ""} {
		_, err := ReadList(sealed(honest), strings.NewReader(honest))
		require.NoError(t, err)
	}
	for served, detail := range map[string]string{
		"9,shoe,1\n10,shoe,1\n": "its hash differs", "9,shoe,1\n": "has 1 entries", text + "11,shoe,1\n": "is longer",
		strings.TrimSpace(text): "line 2 of the entries", "<html>\n": "line 1 of the entries", strings.Repeat("9", 10_000): "line 1 of the entries",
	} {
		_, err := ReadList(sealed(text), strings.NewReader(served))
		requireDisagreement(t, err, detail)
	}
	for dishonest, detail := range map[string]string{
		"9,shoe,1\n9,shoe,1\n": "listed twice", "10,shoe,1\n9,shoe,1\n": "out of order", "09,shoe,1\n": "line 1", "9,shoe,0\n": "no quantity",
	} {
		_, err := ReadList(sealed(dishonest), strings.NewReader(dishonest))
		requireDisagreement(t, err, detail)
	}
	_, err := ReadList(Record{Entries: new(int64(1 << 40))}, strings.NewReader(text))
	requireDisagreement(t, err, "no possible number")

	_, err = ReadList(sealed(text), io.MultiReader(strings.NewReader(text[:12]), iotest.ErrReader(io.ErrUnexpectedEOF)))
	require.ErrorIs(t, err, io.ErrUnexpectedEOF, "a broken transfer is no accusation")
}

// lineUp returns a list and its results, whose places are given as "ITEM,QUANTITY STATUS,REASON".
func lineUp(t *testing.T, places ...string) (*List, []string) {
	ids := arrivals(rand.New(rand.NewPCG(1, 2)), len(places))
	entries, results := make([]string, len(places)), make([]string, len(places))
	for place, index := range Order("seed", ids) {
		wish, outcome, _ := strings.Cut(places[place], " ")
		entries[index], results[place] = ids[index].String()+","+wish+"\n", ids[index].String()+","+outcome+"\n"
	}
	text := strings.Join(entries, "")
	list, err := ReadList(sealed(text), strings.NewReader(text))
	require.NoError(t, err)
	return list, results
}

func check(list *List, results ...string) (Tally, error) {
	return list.CheckResults("seed", strings.NewReader(strings.Join(results, "")))
}

func TestResultsMustBeInTheDrawnOrder(t *testing.T) {
	list, r := lineUp(t, "a,1 skipped,blocked", "a,1 withdrawn,", "b,1 lost,", "a,3 waiting,", "a,2 won,", "a,1 skipped,limit_reached", "a,1 won,")
	tally, err := check(list, r...)
	require.NoError(t, err)
	assert.Equal(t, Tally{Won: 2, Waiting: 1, Lost: 1, Withdrawn: 1, Skipped: map[sale.SkipReason]int{"blocked": 1, "limit_reached": 1}}, tally)

	for detail, results := range map[string][]string{
		"place 1 belongs to": {r[1], r[0]}, "6 results for 7 entries": r[:6], "more results than entries": append(r[:7:7], r[6]),
		"no known status": {strings.Replace(r[0], "blocked", "", 1)},
	} {
		_, err := check(list, results...)
		requireDisagreement(t, err, detail)
	}
}

func TestAWinnerBehindAnEntryThatFitsFailsTheCheck(t *testing.T) {
	for mayPass, places := range map[bool][]string{
		true:  {"a,3 waiting,", "a,2 waiting,", "a,4 waiting,", "a,2 won,"},
		false: {"a,1 lost,", "b,1 won,", "a,2 won,"},
	} {
		list, results := lineUp(t, places...)
		_, err := check(list, results...)
		requireDisagreement(t, err, "was passed over")
		found, _ := errors.AsType[*Disagreement](err)
		assert.Equal(t, mayPass, found.MayPass)
	}
}
