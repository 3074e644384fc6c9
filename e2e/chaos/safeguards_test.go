package chaos

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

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
		name: "no-replay-memory", file: "lua/batch.lua",
		old: "if remembered then", new: "if false then",
		fault: "lose-replies-redis", want: doubled,
	},
	{
		name: "no-holder-check-on-claim", file: "lua/claim.lua",
		old: "or repeated and 'a'", new: "or false and 'a'",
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
		name: "rebuilding-without-copies", file: "node/heartbeat.go",
		old: "n.copies.AwaitStored(ctx)", new: "ctx.Err()",
		fault: "flush-redis+cut-one-node-from-rabbitmq", want: lost, paused: true,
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
	{
		name: "no-withholding-for-the-line", file: "lua/line.lua",
		old: "and is_wanted(line, item)", new: "and false",
		fault: "cut-zookeeper", want: passedOver, paused: true,
	},
	{
		name: "loading-the-draw-backwards", file: "internal/core/ledger/line.go",
		old: "slices.Reverse(order)", new: "",
		fault: "flush-redis", want: passedOver,
	},
}

// source returns the changed file.
func (m mutant) source(t *testing.T) string {
	t.Helper()
	original, err := os.ReadFile(filepath.Join(repositoryRoot, m.file))
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(original), m.old), "%s has changed; update the mutant %s", m.file, m.name)
	return strings.Replace(string(original), m.old, m.new, 1)
}

// The mutants are run seldom, so this tells a change that outdates one at once.
func TestEveryMutantStillApplies(t *testing.T) {
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) { m.source(t) })
	}
}
