package stacktest

import (
	"crypto/rand"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/internal/connect"
	"flashsale/internal/tools/stack"
)

// shared has the servers that the tests of this binary have asked for.
var shared struct {
	sync.Mutex
	servers map[string]Processes
	stops   []func()
}

// Main runs a package's tests, stops the servers that they shared, and exits.
func Main(m *testing.M) {
	shared.servers = map[string]Processes{}
	code := m.Run()
	for _, stop := range shared.stops {
		stop()
	}
	os.Exit(code)
}

// Shared returns the package's server of that name (stack.Redis…), which the
// first test to ask starts. A test that disturbs a server uses Start instead.
func Shared(t testing.TB, name string) stack.Process {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	require.NotNil(t, shared.servers, "this package's TestMain must call stacktest.Main")
	if _, running := shared.servers[name]; !running {
		processes, stop, err := Run(name)
		require.NoError(t, err)
		shared.servers[name], shared.stops = processes, append(shared.stops, stop)
	}
	return shared.servers[name].Process(t, name)
}

// Database returns the shared SQL server, with a URL that names an empty database of the test's own.
func Database(t testing.TB) stack.Process {
	t.Helper()
	server := Shared(t, stack.MySQL)
	db, err := connect.MySQL(server.URL, nil)
	require.NoError(t, err)
	defer func() { _ = db.Close() }()
	suffix := "_" + strings.ToLower(rand.Text())
	_, err = db.ExecContext(t.Context(), "CREATE DATABASE flashsale"+suffix)
	require.NoError(t, err)
	server.URL += suffix
	return server
}
