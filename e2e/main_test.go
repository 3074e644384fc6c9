// Package e2e tests the whole system, on the real servers.
package e2e

import (
	"testing"

	"flashsale/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m, harness.Options{}) }
