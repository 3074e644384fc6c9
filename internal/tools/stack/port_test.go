package stack

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// So many ports, if only picked at random, would hold a dozen pairs.
func TestAPortIsGivenOutOnceThoughNothingListensOnIt(t *testing.T) {
	given := map[int]bool{}
	for range 750 {
		port := FreePort()
		require.False(t, given[port])
		require.NoError(t, checkPort(port))
		given[port] = true
	}
}
