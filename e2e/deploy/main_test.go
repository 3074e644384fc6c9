// Package deploy tests what docs/deployment.md, operations.md and upgrades.md
// tell an operator to do. `up` provides only the four servers; the services and
// nginx are started as those pages say.
package deploy

import (
	"testing"

	"flashsale/e2e/harness"
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{Flags: []string{"--only", "redis,rabbitmq,zookeeper,mysql"}})
}
