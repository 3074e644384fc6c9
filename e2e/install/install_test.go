//go:build install

// Package install tests that an installed binary needs nothing from the source.
// It installs the last commit, not the working tree.
package install

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

func TestMain(m *testing.M) { harness.Main(m, harness.Options{}) }

func run(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, stack.CleanEnv()
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
	return string(output)
}

// install runs a script in a fresh clone, deletes the clone, and returns the
// folder that was the script's $TARGET.
func install(t *testing.T, script string) string {
	t.Helper()
	clone, target := t.TempDir(), t.TempDir()
	t.Setenv("CLONE", clone)
	t.Setenv("TARGET", target)
	run(t, "../..", `git clone --quiet . "$CLONE"`)
	run(t, clone, script)
	require.NoError(t, os.RemoveAll(clone))
	return target
}

func TestTheArchiveSells(t *testing.T) {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	target := install(t, `make dist VERSION=1.2.3 PLATFORMS=`+platform+` && cp dist/* "$TARGET"`)
	run(t, target, "sha256sum --check checksums.txt && tar -xzf flashsale_*.tar.gz")

	root := filepath.Join(target, "flashsale_1.2.3_"+runtime.GOOS+"_"+runtime.GOARCH)
	require.Equal(t, "flashsale 1.2.3\n", run(t, root, "./flashsale version"))
	for _, name := range []string{
		"README.md", "docs/deployment.md", "deploy/nginx/site.conf", "deploy/systemd/flashsale-node.service",
		"licenses/go/LICENSE", "licenses/github.com/gofiber/fiber/v2/LICENSE", "licenses/uplot/LICENSE.txt",
	} {
		require.FileExists(t, filepath.Join(root, name))
	}
	requireSells(t, filepath.Join(root, "flashsale"))
}

func TestGoInstallSells(t *testing.T) {
	// Go's default, whatever this machine has set, stamps the version.
	target := install(t, `GOFLAGS=-buildvcs=auto GOBIN="$TARGET" go install ./cmd/flashsale`)
	require.Regexp(t, `^flashsale v\d`, run(t, target, "./flashsale version"))
	requireSells(t, filepath.Join(target, "flashsale"))
}

func requireSells(t *testing.T, binary string) {
	t.Helper()
	empty := t.TempDir()
	t.Chdir(empty)
	c := harness.Start(t, harness.Options{Binary: binary})

	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 49900, 1)))
	order := c.Stored(t, c.Win(t, shop.Items[0].ClaimURL, "alice"))
	require.Equal(t, sale.OutcomeConfirmed, c.Pay(t, harness.Payment(order)).Outcome)
	c.Claim(t, shop.Items[0].ClaimURL, "bob").RequireProblem(t, http.StatusConflict, sale.CodeSoldOut)
	c.RequireCleanAudit(t, shop.ID)

	c.Get(t, "/openapi.json").Require(t, http.StatusOK)
	for _, page := range []string{"/", "/console/"} {
		assets := regexp.MustCompile(`/assets/[^"]+`).FindAllString(string(c.Get(t, page).Require(t, http.StatusOK).Body), -1)
		require.NotEmpty(t, assets)
		for _, asset := range assets {
			c.Get(t, asset).Require(t, http.StatusOK)
		}
	}
	run(t, empty, "'"+binary+"' deploy-files deploy")
	require.FileExists(t, filepath.Join(empty, "deploy/nginx/flashsale/server.conf"))
}
