package deploy

import (
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/release"
)

// releaseBinary is the program that today's must take over from.
func releaseBinary(t *testing.T) string {
	t.Helper()
	build, err := release.Of(t.Context(), release.Last)
	require.NoError(t, err)
	return build.Binary
}
