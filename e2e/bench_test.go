package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestBenchReportsWhatTheLedgerHeldAndLeavesNothing(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	feed := followFeed(t, c)
	var result struct {
		ActivityID    string         `json:"activity_id"`
		Outcomes      map[string]int `json:"outcomes"`
		Stored        int            `json:"stored"`
		WinsPerSecond float64        `json:"wins_per_second"`
		P50           float64        `json:"p50_ms"`
		P99           float64        `json:"p99_ms"`
		Audit         sale.Audit     `json:"audit"`
	}
	output := c.CLI(t, "bench", "--shoppers=300", "--stock=200", "--connections=32", "--json").Output(t)
	require.NoError(t, json.Unmarshal([]byte(output), &result))

	assert.Equal(t, map[string]int{"won": 200, "sold_out": 100}, result.Outcomes)
	assert.Equal(t, 200, result.Stored)
	assert.True(t, result.Audit.OK)
	assert.Positive(t, result.WinsPerSecond)
	assert.Positive(t, result.P50)
	assert.GreaterOrEqual(t, result.P99, result.P50)

	assert.Empty(t, c.Orders(t, result.ActivityID))
	c.Admin(t, http.MethodGet, activityPath(result.ActivityID), nil).Require(t, http.StatusNotFound)
	assert.Empty(t, eventsOfActivity(t, feed, result.ActivityID))
}

func TestBenchAtAFixedRatePrintsASummary(t *testing.T) {
	harness.Alone(t)
	output := harness.Shared(t).CLI(t, "bench", "--shoppers=20", "--rate=200").Output(t)
	for _, part := range []string{"20 won", "wins/s", "p50", "p99", "20 orders", "the seven promises hold"} {
		assert.Contains(t, output, part)
	}
}

func TestBenchNamesWhatIsWrongWithItsFlags(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	for flag, value := range map[string]string{
		"--shoppers": "0", "--stock": "100000001", "--connections": "0", "--rate": "-1", "--limit": "0s",
		"--jwt-secret": strings.Repeat("x", 32),
	} {
		result := c.CLI(t, "bench", flag+"="+value)
		assert.NotZero(t, result.ExitCode, flag)
		assert.Contains(t, result.Stderr, flag)
		assert.Empty(t, result.Stdout, flag)
	}
}
