package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parseUp(t *testing.T, args ...string) (upCommand, error) {
	t.Helper()
	var commands cli
	_, err := newParser(&commands).Parse(append([]string{"up"}, args...))
	return commands.Up, err
}

func TestUpPassesFlagsOnUnchanged(t *testing.T) {
	given, err := parseUp(t, "--demo", "--claim-rate=0", "--refresh-interval=0", "--retry-delays=1ms,1m30s",
		"--cors-origins=https://a.example,https://b.example", "--upstream-token=with, spaces = $igns", "--archive-after=90s")
	require.NoError(t, err)
	config, err := given.config()
	require.NoError(t, err)

	for _, env := range [][]string{config.Node.Env, config.CouponSync.Env, config.OrderService.Env} {
		for _, entry := range env {
			name, value, _ := strings.Cut(entry, "=")
			t.Setenv(name, value)
		}
	}
	fromEnvironment, err := parseUp(t)
	require.NoError(t, err)
	assert.Equal(t, given, fromEnvironment)
	assert.NotContains(t, strings.Join(config.Node.Env, " "), "UPSTREAM_TOKEN")
}

func TestUpRefusesImpossibleNumbers(t *testing.T) {
	for _, flag := range []string{"--nodes=0", "--nodes=65", "--coupon-syncs=0", "--order-services=-1", "--port=65536", "--address-rate=-1"} {
		name, _, _ := strings.Cut(flag, "=")
		_, err := parseUp(t, flag)
		assert.ErrorContains(t, err, name)
	}
}
