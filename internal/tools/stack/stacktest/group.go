package stacktest

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/supervisor"
)

// Group is a set of servers outside any cluster's folder, such as the members
// of a replicated one. They run until the test ends.
type Group struct {
	Processes
	Host servers.Host

	supervisor *supervisor.Supervisor
}

// NewGroup returns a group with no members yet.
func NewGroup(t testing.TB) *Group {
	t.Helper()
	s, err := supervisor.Open(t.TempDir(), io.Discard)
	require.NoError(t, err)
	g := &Group{supervisor: s, Host: servers.Host{Folder: s.Folder(), Prefix: Prefix()}}
	g.Processes = Processes{Folder: s.Folder(), probes: map[string]func(context.Context) error{}}
	t.Cleanup(s.Close)
	t.Cleanup(func() {
		if t.Failed() {
			for name := range g.probes {
				t.Logf("the log of %s ends:\n%s", name, supervisor.LogTail(g.Folder.Log(name)))
			}
		}
	})
	return g
}

// Start starts members together, and waits until all are ready.
func (g *Group) Start(t testing.TB, members ...servers.Recipe) {
	t.Helper()
	var specs []supervisor.Spec
	for _, member := range members {
		spec, err := member.Spec(g.Host)
		require.NoError(t, err)
		specs = append(specs, spec)
		g.probes[spec.Name] = spec.Ready
	}
	require.NoError(t, g.supervisor.Start(context.Background(), specs...))
}
