package harness

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"flashsale/internal/token"
	"flashsale/internal/tools/stack"
)

func TestLeaksAreFound(t *testing.T) {
	const adminToken, password, code = "admin-token-0123456789", "redis-password-0123456789", "claim-code-0123456789"
	watchClusterSecrets(stack.Info{
		Secrets:   stack.Secrets{AdminToken: adminToken},
		Processes: []stack.Process{{URL: "redis://:" + password + "@127.0.0.1:1"}},
	})
	watchClaimCode(httptest.NewRequestWithContext(t.Context(), "POST", "/api/v1/activities/a/items/i/claims/"+code, nil))

	dir := t.TempDir()
	log := filepath.Join(dir, "cluster", "logs", "nginx.log")
	require.NoError(t, os.MkdirAll(filepath.Dir(log), 0o700))
	scan := func(text string) error {
		require.NoError(t, os.WriteFile(log, []byte("before "+text+" after\n"), 0o600))
		return findLeaks(dir)
	}
	require.NoError(t, scan("nothing private"))
	for _, secret := range []string{adminToken, password, code, token.Sign("key", "alice", time.Now())} {
		require.ErrorContains(t, scan(secret), "shows the secret", secret)
	}
}
