package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/internal/token"
)

func TestTokensCarryWhatTheLocalClusterAsksFor(t *testing.T) {
	dir := t.TempDir()
	info := `{"jwt_secret": "key", "jwt_issuer": "login", "jwt_audience": "sale"}`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "stack.json"), []byte(info), 0o600))
	signer, err := tokenFlags{JWTAudience: "other"}.signer(localFlags{Dir: dir})
	require.NoError(t, err)
	require.Equal(t, token.Config{Secret: "key", Issuer: "login", Audience: "other"}, signer)
}
