//go:build topology

package topology

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/queue"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/stacktest"
)

func TestRabbitMQClusterLosesTheQueuesLeader(t *testing.T) {
	group := stacktest.NewGroup(t)
	mapper := servers.PortMapper{Name: "epmd", Port: stack.FreePort()}
	group.Start(t, mapper)
	password, cookie := rand.Text(), rand.Text()
	discovery := []string{"cluster_formation.peer_discovery_backend = classic_config"}
	var members []servers.RabbitMQ
	var urls []string
	for n := 1; n <= 3; n++ {
		member := servers.RabbitMQ{
			Name: fmt.Sprint("rabbitmq-", n), Port: stack.FreePort(), ClusterPort: stack.FreePort(), MapperPort: mapper.Port,
			Password: password, Cookie: cookie,
		}
		discovery = append(discovery, fmt.Sprintf("cluster_formation.classic_config.nodes.%d = %s", n, member.NodeName()))
		member.Extra = slices.Clone(discovery)
		group.Start(t, member)
		members, urls = append(members, member), append(urls, member.URL())
	}
	c := harness.Start(t, harness.Options{Flags: []string{"--external", "rabbitmq"}, Env: []string{"FLASHSALE_AMQP_URL=" + strings.Join(urls, ",")}})
	crowd := startCrowd(t, c, newSale(t))

	// The second loss leaves a majority only if the first member has caught up.
	for range 2 {
		lost := queueLeader(t, group.Host, members)
		group.Down(t, lost, syscall.SIGKILL)
		crowd.requireSelling(t)
		group.Resume(t, lost)
	}
	crowd.finishUnnoticed(t)
}

// queueLeader requires that the order queue is on every member, and names its leader.
func queueLeader(t *testing.T, host servers.Host, members []servers.RabbitMQ) string {
	t.Helper()
	cmd, err := members[0].Ctl(host, "list_queues", "name", "leader", "members", "--formatter", "json")
	require.NoError(t, err)
	output, err := cmd.Output()
	require.NoError(t, err, "%s", output)
	var queues []struct {
		Name, Leader string
		Members      []string
	}
	require.NoError(t, json.Unmarshal(output, &queues), "%s", output)
	for _, listed := range queues {
		if listed.Name == queue.OrderQueue {
			require.Len(t, listed.Members, len(members))
			name, _, _ := strings.Cut(listed.Leader, "@")
			return name
		}
	}
	require.FailNow(t, "the order queue is missing", "%s", output)
	return ""
}
