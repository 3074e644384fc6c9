package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

// workingIn lists the processes whose working directory is in a cluster's
// folder. All descendants of `up` are among them, whatever became of their parents.
func workingIn(t *testing.T, dir string) map[int]string {
	t.Helper()
	links, err := filepath.Glob("/proc/[0-9]*/cwd")
	require.NoError(t, err)
	found := map[int]string{}
	for _, link := range links {
		if cwd, _ := os.Readlink(link); strings.HasPrefix(cwd+"/", dir+"/") {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
			found[pid] = strings.TrimSpace(string(name))
		}
	}
	return found
}

func TestUpNamesWhyItCannotStart(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	_, takenPort, _ := net.SplitHostPort(taken.Addr().String())

	for cause, command := range map[string]harness.Command{
		"redis-server is not installed":            {Env: []string{"PATH=" + t.TempDir()}},
		"port " + takenPort + " is already in use": {Args: []string{"--port", takenPort}},
		"--jwt-secret":     {Args: []string{"--jwt-secret", "short"}},
		`--only: "reddis"`: {Args: []string{"--only", "reddis"}},
	} {
		t.Run(cause, func(t *testing.T) {
			dir := t.TempDir()
			command.Args = append([]string{"up", "--dir", dir, "--port", "0", "--only", "redis,node-1,nginx"}, command.Args...)
			result := harness.Run(t, command)
			assert.NotZero(t, result.ExitCode)
			assert.Contains(t, result.Stderr, cause)
			assert.Equal(t, 1, strings.Count(result.Stderr, "\n"), result.Stderr)
			assert.Empty(t, workingIn(t, dir))
			assert.NoFileExists(t, filepath.Join(dir, "stack.json"))
		})
	}
}

func TestUpRefusesAFolderInUse(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	before := c.Processes(t)
	result := harness.Run(t, harness.Command{Args: []string{"up", "--dir", c.Dir, "--port", "0"}})
	assert.NotZero(t, result.ExitCode)
	assert.Regexp(t, "^.*already running.*\n$", result.Stderr)
	assert.Equal(t, before, c.Processes(t))
}

func TestUpDescribesItsProcesses(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	file, err := os.Stat(filepath.Join(c.Dir, "stack.json"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), file.Mode())

	running := workingIn(t, c.Dir)
	programs := map[string]string{
		"nginx": "nginx", "redis": "redis-server", "rabbitmq": "beam.smp", "zookeeper": "java", "mysql": "mariadbd|mysqld",
		"node-1": "flashsale", "node-2": "flashsale", "node-3": "flashsale", "coupon-sync": "flashsale", "order-service": "flashsale",
	}
	require.Len(t, c.Processes(t), len(programs))
	for name, program := range programs {
		process := c.Process(t, name)
		assert.Regexp(t, program, running[process.PID], "the pid of %s is not the server's own", name)
		assert.True(t, strings.HasPrefix(process.Addr, "127.0.0.1:"), process.Addr)
		arguments, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", process.PID))
		require.NoError(t, err)
		for _, secret := range []string{c.AdminToken, c.JWTSecret, c.PaymentSecret, "://"} {
			assert.NotContains(t, string(arguments), secret, name)
		}
	}
	c.Get(t, c.At(t, "node-1")+"/metrics").Require(t, http.StatusOK)
	c.Get(t, "/metrics").RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
}

func TestUpRestartsADeadChildAndLeavesAStoppedOne(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	frozen := c.Process(t, "node-3")
	c.Freeze(t, frozen.Name)
	for _, name := range []string{"node-1", stack.Nginx} {
		before := c.Process(t, name)
		c.Kill(t, name)
		c.WaitReady(t, name)
		after := c.Process(t, name)
		assert.Equal(t, before.Addr, after.Addr)
		assert.NotEqual(t, before.PID, after.PID)
		assert.Contains(t, workingIn(t, c.Dir), after.PID)
	}
	assert.Equal(t, frozen, c.Process(t, frozen.Name))
}

func TestUpAnswersForAServiceThatIsDown(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	c.Down(t, "order-service", syscall.SIGTERM)
	reply := c.As(t, "alice", http.MethodGet, "/api/v1/orders", nil)
	reply.RequireProblem(t, http.StatusServiceUnavailable, sale.CodeUnavailable)
	assert.NotEmpty(t, reply.Header.Get("Retry-After"))

	c.Resume(t, "order-service")
	c.As(t, "alice", http.MethodGet, "/api/v1/orders", nil).Require(t, http.StatusOK)
}

var printedClaim = regexp.MustCompile(`curl -X POST (\S+) -H 'Authorization: Bearer (\S+)'`)

// claimAsPrinted sends the last claim that `up --demo` suggested.
func claimAsPrinted(t *testing.T, c *harness.Cluster, runs int) (claimURL string, won sale.OrderID) {
	t.Helper()
	var claims [][]string
	require.Eventually(t, func() bool {
		claims = printedClaim.FindAllStringSubmatch(c.Log(t, "up"), -1)
		return len(claims) == runs
	}, harness.Patience, harness.Tick)
	last := claims[runs-1]
	return last[1], c.Do(t, harness.Request{Method: http.MethodPost, Path: last[1], Token: last[2]}).Require(t, http.StatusAccepted).OrderID()
}

// One cluster goes through all its lives in one test, since each start is slow.
func TestUpResumesAfterAStopAndAfterAKill(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, harness.Options{Flags: []string{"--demo", "--nodes", "1"}})
	secrets := c.Secrets
	demoURL, demoOrder := claimAsPrinted(t, c, 1)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 3)))
	claimURL := shop.Items[0].ClaimURL
	first := c.Stored(t, c.Win(t, claimURL, "alice"))

	c.Freeze(t, stack.ZooKeeper)
	require.NoError(t, c.SignalUp(syscall.SIGINT))
	assert.Empty(t, workingIn(t, c.Dir))
	assert.NoFileExists(t, filepath.Join(c.Dir, "stack.json"))

	c.Up(t)
	assert.Equal(t, secrets, c.Secrets)
	assert.Equal(t, first, c.Stored(t, first.ID))
	assert.Equal(t, first.ID, c.Claim(t, claimURL, "alice").OrderID())
	second := c.Win(t, claimURL, "bob")
	sameURL, otherOrder := claimAsPrinted(t, c, 2)
	assert.Equal(t, demoURL, sameURL)
	assert.NotEqual(t, demoOrder, otherOrder)
	c.Admin(t, http.MethodPost, "/admin/v1/activities/demo/end", nil).Require(t, http.StatusOK)

	// Frozen children cannot notice that `up` is gone, so they are surely left over.
	c.Freeze(t, stack.MySQL)
	c.Freeze(t, stack.Nginx)
	leftovers := workingIn(t, c.Dir)
	require.Error(t, c.SignalUp(syscall.SIGKILL))
	require.FileExists(t, filepath.Join(c.Dir, "stack.json"))

	c.Up(t)
	for pid, name := range leftovers {
		assert.NotContains(t, workingIn(t, c.Dir), pid, "%s is left over", name)
	}
	c.Stored(t, second)
	c.Win(t, claimURL, "carol")
	c.Claim(t, claimURL, "dave").RequireProblem(t, http.StatusConflict, sale.CodeSoldOut)
	c.RequireCleanAudit(t, shop.ID)
	newURL, _ := claimAsPrinted(t, c, 3)
	assert.Contains(t, newURL, "/activities/demo-2/", "an ended demo sale is followed by a new one")

	c.Stop(t)
	assert.Empty(t, workingIn(t, c.Dir))
}
