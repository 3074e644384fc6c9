package chaos

import (
	"os"
	"slices"
	"syscall"

	"github.com/stretchr/testify/require"

	"flashsale/e2e/link"
	"flashsale/internal/tools/stack"
)

// wholeHost is the target of the faults that hit every process.
const wholeHost = "host"

// killHost kills every process at one moment, with wins on each step of their way.
func killHost(wiped ...string) func(*scene) func() {
	return func(s *scene) func() {
		defer s.dropBrokerTraffic(orderService, link.Replies)()
		defer s.dropBrokerTraffic(firstNode, link.Requests)()
		names := slices.Concat(serverNames, serviceNames, []string{stack.Nginx})
		for _, name := range names {
			s.Freeze(s.t, name) // None may react to the death of another.
		}
		for _, name := range names {
			s.Down(s.t, name, syscall.SIGKILL)
		}
		for _, name := range wiped {
			require.NoError(s.t, os.RemoveAll(s.Folder.Data(name)))
		}
		return func() {
			for _, name := range names {
				s.Release(s.t, name)
			}
			s.awaitServers(serverNames...)
		}
	}
}
