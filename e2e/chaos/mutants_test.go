//go:build chaos

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack/stacktest"
)

// startBuild compiles the mutant through an overlay, so the source stays as it is.
func (m mutant) startBuild(t *testing.T) (await func() (binary string)) {
	t.Helper()
	original, err := filepath.Abs(filepath.Join(repositoryRoot, m.file))
	require.NoError(t, err)
	dir := t.TempDir()
	changed, overlay, binary := filepath.Join(dir, "changed"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "flashsale")
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {original: changed}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(overlay, replacements, 0o600))
	require.NoError(t, os.WriteFile(changed, []byte(m.source(t)), 0o600))

	built := make(chan error, 1)
	stacktest.Background(t, func(ctx context.Context) {
		// Beside a compiler of equal priority, RabbitMQ takes many times as long to start.
		output, err := exec.CommandContext(ctx, "nice", "-n", "5", "go", "build", "-buildvcs=false", "-ldflags=-w",
			"-overlay", overlay, "-o", binary, "flashsale/cmd/flashsale").CombinedOutput()
		if err != nil {
			err = fmt.Errorf("build %s: %w\n%s", m.name, err, output)
		}
		built <- err
	})
	return func() string {
		require.NoError(t, <-built)
		return binary
	}
}

// hunt runs the mutant's fault until the checker catches it. A fault does not hit
// the missing safeguard in every run, so a mutant gets as many as the product does.
func (m mutant) hunt(t *testing.T, cluster *rig) (results []result) {
	plan, caught := trialOf(m.fault), false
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
	results[len(results)-1].failed = !assert.True(t, caught, "the checker found nothing %s", m.want)
	return results
}

// -faults picks mutants by name. They share a rig, and each is built while the one before it runs.
func TestCheckerCatchesMutants(t *testing.T) {
	wanted := slices.DeleteFunc(slices.Clone(mutants), func(m mutant) bool { return !picked(t, m.name) })
	require.NotEmpty(t, wanted, "-faults matches no mutant")
	var results []result
	var cluster *rig
	binary, awaitBuild := filepath.Join(t.TempDir(), "flashsale"), wanted[0].startBuild(t)
	for n, m := range wanted {
		require.NoError(t, os.Rename(awaitBuild(), binary))
		if n+1 < len(wanted) {
			awaitBuild = wanted[n+1].startBuild(t)
		}
		if cluster == nil {
			cluster = startRig(t, binary, layout{answerAfter: afterBroker})
		} else {
			for _, name := range serviceNames {
				cluster.Signal(t, name, syscall.SIGTERM) // It comes back as the new mutant.
			}
		}
		t.Run(m.name, func(t *testing.T) { results = append(results, m.hunt(t, cluster)...) })
	}
	report(t, "mutants", results)
}
