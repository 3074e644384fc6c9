package harness

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack"
)

// Command is a run of the flashsale program.
type Command struct {
	Args []string
	// Env is added to an environment that has no FLASHSALE_ variables.
	Env   []string
	Stdin string
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run runs a command to its end, whatever its exit code.
func Run(t testing.TB, command Command) Result {
	t.Helper()
	binary := Binary(t)
	ctx, cancel := context.WithTimeout(context.Background(), 2*Patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, binary, command.Args...)
	cmd.Env = append(stack.CleanEnv(), command.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(command.Stdin), &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = Patience
	err := cmd.Run()
	require.NoError(t, ctx.Err(), "flashsale %v did not end:\n%s", command.Args, stderr.String())
	if exit := new(exec.ExitError); !errors.As(err, &exit) {
		require.NoError(t, err)
	}
	require.NotContains(t, stderr.String(), raceWarning)
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}
}

// CLI runs a client command against the cluster, whatever its exit code.
func (c *Cluster) CLI(t testing.TB, args ...string) Result {
	t.Helper()
	return Run(t, Command{Args: args, Env: []string{"FLASHSALE_DIR=" + c.Dir}})
}

// Output requires that the command succeeded, and returns what it printed.
func (r Result) Output(t testing.TB) string {
	t.Helper()
	require.Zero(t, r.ExitCode, "%s%s", r.Stdout, r.Stderr)
	return r.Stdout
}
