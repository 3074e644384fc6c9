//go:build chaos

package chaos

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
)

var sampleSize = flag.Int("sample", 30, "how many runs of the other pairs to pick, by -seed")

// The other pairs are many, and leave Redis's copy of every win.
func TestASampleOfOtherPairs(t *testing.T) {
	trials := chosen(t, slices.DeleteFunc(allPairs(), losesRedisData))
	rand.New(rand.NewPCG(*firstSeed, 0)).Shuffle(len(trials), func(a, b int) { trials[a], trials[b] = trials[b], trials[a] })
	keepPromises(t, "other-pairs", *rigCount, trials[:min(len(trials), *sampleSize)])
}

func TestAtFullRate(t *testing.T) {
	trials := chosen(t, []trial{
		trialOf("kill-node"),
		trialOf("kill-order-service"),
		trialOf("kill-host"),
		trialOf("flush-redis+kill-node"),
		trialOf("restore-old-redis-dump+stop-node"),
		trialOf("wipe-redis+wipe-rabbitmq"),
	})
	for n := range trials {
		trials[n].crowded = true
	}
	keepPromises(t, "full-rate", 1, trials) // One such run takes the whole machine.
}
