//go:build chaos

package chaos

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mutant is the product with one safeguard taken out, and the fault that needs it.
type mutant struct {
	name, file, old, new string
	fault                string
	want                 breach
}

var mutants = []mutant{
	{
		name: "no-relay", file: "node/relay/relay.go",
		old: "if !r.Publisher.Connected() {", new: "if true {",
		fault: "kill-node", want: lost,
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
// as many seeds as the product does.
func TestCheckerCatchesMutants(t *testing.T) {
	var results []result
	var cluster *rig
	binary := filepath.Join(t.TempDir(), "flashsale")
	for _, m := range mutants {
		m.build(t, binary)
		if cluster == nil {
			cluster = startRig(t, binary, false)
		} else {
			for _, name := range serviceNames {
				cluster.Kill(t, name) // It comes back as the new mutant.
			}
		}
		t.Run(m.name, func(t *testing.T) {
			faults := slices.DeleteFunc(allFaults(), func(f fault) bool { return f.name != m.fault })
			caught := false
			for seed := uint64(1); seed <= 5 && !caught; seed++ {
				outcome := cluster.run(t, trial{faults: faults, seed: seed, patience: 10 * time.Second})
				outcome.name = m.name + ", " + m.fault
				results = append(results, outcome)
				caught = outcome.found.count(m.want) > 0
				t.Logf("seed %d found %v", seed, outcome.found[:min(len(outcome.found), 3)])
			}
			assert.True(t, caught, "the checker found nothing %s", m.want)
		})
	}
	report(t, "mutants", results)
}
