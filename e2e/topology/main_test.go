//go:build topology

// Package topology runs sales on replicated and secured servers. Each test
// builds one kind of them, and gives it to the services by flags alone.
package topology

import (
	"testing"

	"flashsale/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m, harness.Options{}) }
