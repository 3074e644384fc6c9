package node

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestClockFollowsRedis(t *testing.T) {
	var c clock
	local := time.Date(2027, 1, 10, 2, 0, 0, 0, time.UTC)

	c.observe(local, local.Add(2*time.Millisecond), local.Add(40*time.Millisecond))
	require.Equal(t, local, c.redisTime(local), "a small difference may be the reply's own delay")

	c.observe(local, local.Add(2*time.Millisecond), local.Add(-time.Minute+time.Millisecond))
	require.Equal(t, local.Add(-time.Minute), c.redisTime(local))

	c.observe(local, local.Add(5*time.Second), local)
	require.Equal(t, local.Add(-time.Minute), c.redisTime(local), "a slow reply says nothing about the clock")
}
