package chaos

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
)

// worthARig is how many trials each rig of a layout must have left before one more is started for it.
const worthARig = 4

// fleet shares trials out among rigs that run side by side. A run mostly waits,
// and starting a rig is dear, so each rig stays until its layout has no trial left.
type fleet struct {
	binary string
	judge  func(*testing.T, trial, result)

	mu      sync.Mutex
	left    map[layout][]trial
	rigs    map[layout]int
	results []result
}

// runTrials runs each trial as a subtest, on that many rigs at a time.
func runTrials(t *testing.T, binary string, rigs int, trials []trial, judge func(*testing.T, trial, result)) []result {
	t.Helper()
	f := &fleet{binary: binary, judge: judge, left: map[layout][]trial{}, rigs: map[layout]int{}}
	for _, plan := range trials {
		f.left[plan.layout()] = append(f.left[plan.layout()], plan)
	}
	var working sync.WaitGroup
	for n := range rigs {
		working.Go(func() {
			for wanted, ok := f.neediest(); ok; wanted, ok = f.neediest() {
				t.Run(fmt.Sprint("rig-", n+1), func(t *testing.T) { f.work(t, wanted) })
			}
		})
	}
	working.Wait()
	return f.results
}

// neediest picks the layout of the next rig, and counts that rig.
func (f *fleet) neediest() (wanted layout, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	share := func(l layout) int { return len(f.left[l]) / (f.rigs[l] + 1) }
	needy := slices.DeleteFunc(slices.Collect(maps.Keys(f.left)), func(l layout) bool {
		return share(l) == 0 || f.rigs[l] > 0 && share(l) < worthARig
	})
	if len(needy) == 0 {
		return wanted, false
	}
	wanted = slices.MaxFunc(needy, func(a, b layout) int { return share(a) - share(b) })
	f.rigs[wanted]++
	return wanted, true
}

// work gives up its rig after a failure, so that the logs end there and no later run inherits the damage.
func (f *fleet) work(t *testing.T, wanted layout) {
	t.Helper()
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.rigs[wanted]--
	}()
	var cluster *rig
	for !t.Failed() {
		plan, ok := f.next(wanted)
		if !ok {
			return
		}
		if cluster == nil {
			cluster = startRig(t, f.binary, wanted)
		}
		outcome := result{name: plan.row()}
		outcome.failed = !t.Run(fmt.Sprintf("%s/seed-%d", plan.name(), plan.seed), func(t *testing.T) {
			t.Cleanup(func() {
				if t.Failed() {
					t.Log("to repeat this run:", plan.command(t))
				}
			})
			outcome = cluster.run(t, plan)
			f.judge(t, plan, outcome)
		})
		f.mu.Lock()
		f.results = append(f.results, outcome)
		f.mu.Unlock()
	}
}

func (f *fleet) next(wanted layout) (plan trial, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.left[wanted]) == 0 {
		return plan, false
	}
	plan, f.left[wanted] = f.left[wanted][0], f.left[wanted][1:]
	return plan, true
}
