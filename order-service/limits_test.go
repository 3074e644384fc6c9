package orderservice

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/deploy/nginx"
)

func TestNginxAllowsForTheServicesTimeLimits(t *testing.T) {
	limit := func(file, pattern string) time.Duration {
		rules, err := nginx.Files.ReadFile("flashsale/" + file)
		require.NoError(t, err)
		match := regexp.MustCompile(pattern + ` (\w+);`).FindSubmatch(rules)
		require.NotNil(t, match, pattern)
		duration, err := time.ParseDuration(string(match[1]))
		require.NoError(t, err)
		return duration
	}
	assert.Greater(t, limit("server.conf", `audit\|shoppers/erase\)\$ \{[^}]*proxy_read_timeout`), scanTimeout)
	passOnWithin := limit("order-service.conf", "proxy_next_upstream_timeout")
	assert.Less(t, passOnWithin, requestTimeout, "a request that timed out would take as long again")
	assert.Greater(t, passOnWithin, hurriedTimeout)
}
