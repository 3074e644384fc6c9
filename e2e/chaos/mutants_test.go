//go:build chaos

package chaos

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mutant is the product with one safeguard taken out, and the fault or pair that needs it.
type mutant struct {
	name, file, old, new string
	fault                string
	want                 breach
	// paused mutants show only in a long outage.
	paused bool
}

var mutants = []mutant{
	{
		name: "no-relay", file: "node/relay/relay.go",
		old: "if !r.Publisher.Connected() {", new: "if true {",
		fault: "kill-node", want: stranded,
	},
	{
		name: "no-replay-memory", file: "lua/claim.lua",
		old: "if remembered then", new: "if false then",
		fault: "lose-replies-redis", want: doubled,
	},
	{
		name: "no-holder-check-on-claim", file: "lua/claim.lua",
		old: "if repeated then return 'a'", new: "if false then return 'a'",
		fault: "stop-nginx", want: lost,
	},
	{
		name: "no-holder-check-on-return", file: "lua/apply_changes.lua",
		old: "if item and had_order then", new: "if item then",
		fault: "lose-replies-redis", want: lost,
	},
	{
		name: "absent-means-stored", file: "node/copies/release.go",
		old: "case kept.epoch != checked.OpenEpoch:", new: "case false:",
		fault: "flush-redis+wipe-rabbitmq", want: lost,
	},
	{
		name: "no-wait-for-the-confirm", file: "node/batcher/lane.go",
		old: "b.won = l.Copies.Confirm(", new: "_ = l.Copies.Confirm(",
		fault: "flush-redis+kill-node", want: lost,
	},
	{
		name: "naming-without-a-copy", file: "node/copies/answer.go",
		old: "if len(orders) == 0 {", new: "if true {",
		fault: "flush-redis+kill-node", want: lost,
	},
	{
		name: "telling-past-the-deadline", file: "node/copies/clearance.go",
		old: "if err := wait(ctx); err != nil {", new: "if err := wait(ctx); err != nil && time.Now().Before(deadline) {",
		fault: "flush-redis+stop-node", want: lost, paused: true,
	},
	{
		name: "storing-late-wins", file: "internal/core/ledger/store.go",
		old: "m.Waits &&", new: "false &&",
		fault: "flush-redis+stop-node", want: lost, paused: true,
	},
}

// build compiles the mutant through an overlay, so the source stays as it is.
func (m mutant) build(t *testing.T, binary string) {
	t.Helper()
	original, err := filepath.Abs(filepath.Join(repositoryRoot, m.file))
	require.NoError(t, err)
	source, err := os.ReadFile(original)
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(source), m.old), "%s has changed; update this mutant", m.file)

	dir := t.TempDir()
	changed, overlay := filepath.Join(dir, "changed"), filepath.Join(dir, "overlay.json")
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {original: changed}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(overlay, replacements, 0o600))
	require.NoError(t, os.WriteFile(changed, []byte(strings.Replace(string(source), m.old, m.new, 1)), 0o600))
	output, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-overlay", overlay, "-o", binary, "flashsale/cmd/flashsale").CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// A fault does not hit the missing safeguard in every run, so each mutant gets
// as many runs as the product does. -faults picks mutants by name.
func TestCheckerCatchesMutants(t *testing.T) {
	var results []result
	var cluster *rig
	binary := filepath.Join(t.TempDir(), "flashsale")
	for _, m := range mutants {
		if !picked(t, m.name) {
			continue
		}
		m.build(t, binary)
		if cluster == nil {
			cluster = startRig(t, binary, layout{answerAfter: afterBroker})
		} else {
			for _, name := range serviceNames {
				cluster.Kill(t, name) // It comes back as the new mutant.
			}
		}
		t.Run(m.name, func(t *testing.T) {
			plan, caught := trialOf(m.fault, afterBroker), false
			for n := uint64(0); n < 5 && !caught; n++ {
				// With an odd seed, the other fault catches wins before Redis loses them.
				if plan.seed, plan.patience = 1+2*n, 6*time.Second; m.paused {
					plan.seed *= 5
				}
				outcome := cluster.run(t, plan)
				outcome.name = m.name + ", " + m.fault
				results = append(results, outcome)
				caught = outcome.found.count(m.want) > 0
				t.Logf("seed %d found %v", plan.seed, outcome.found[:min(len(outcome.found), 3)])
			}
			results[len(results)-1].failed = !caught
			assert.True(t, caught, "the checker found nothing %s", m.want)
		})
	}
	require.NotEmpty(t, results, "-faults matches no mutant")
	report(t, "mutants", results)
}
