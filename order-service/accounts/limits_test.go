package accounts

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/internal/token"
)

func TestHashesAreSaltedArgon2id(t *testing.T) {
	h := newHasher()
	first, err := h.hash("correct horse")
	require.NoError(t, err)
	second, err := h.hash("correct horse")
	require.NoError(t, err)
	assert.NotEqual(t, first, second)
	assert.True(t, strings.HasPrefix(first, "$argon2id$v=19$m=19456,t=2,p=1$"), first)

	for password, want := range map[string]bool{"correct horse": true, "Correct horse": false} {
		right, err := h.verify(password, first)
		require.NoError(t, err)
		assert.Equal(t, want, right, password)
	}
	for _, damaged := range []string{"", "plain", "$argon2id$v=19$m=8,t=0,p=1$AA$AA", "$argon2id$v=19$m=8,t=1,p=1$!$!"} {
		_, err := h.verify("correct horse", damaged)
		require.ErrorIs(t, err, errDamagedHash, damaged)
	}
}

func TestABusyHasherRefuses(t *testing.T) {
	h := &hasher{inLine: make(chan struct{}, 1), hashing: make(chan struct{}, 1), maxWait: time.Millisecond}
	h.hashing <- struct{}{}
	_, err := h.hash("correct horse")
	require.ErrorIs(t, err, errBusy, "after the longest wait")

	<-h.hashing
	h.inLine <- struct{}{}
	_, err = h.hash("correct horse")
	require.ErrorIs(t, err, errBusy, "when the line is full")
}

func TestThrottle(t *testing.T) {
	throttle, now := newThrottle(), time.Now()
	for range 3 * freeTries {
		require.Zero(t, throttle.take("ann", now), "right passwords are free")
		throttle.giveBack("ann", now)
	}
	for range freeTries {
		require.Zero(t, throttle.take("ann", now))
	}
	assert.Equal(t, tryInterval, throttle.take("ann", now))
	assert.Zero(t, throttle.take("bob", now))

	now = now.Add(tryInterval)
	assert.Zero(t, throttle.take("ann", now))
	assert.Equal(t, tryInterval, throttle.take("ann", now))

	throttle.take("cy", now.Add(freeTries*tryInterval))
	assert.Len(t, throttle.restoredAt, 1, "names with all their tries are forgotten")
}

func TestEveryUsernameHasAShopperID(t *testing.T) {
	assert.Equal(t, "local:ann", shopperIDOf("ann"))
	long := strings.Repeat("🛒", maxUsername)
	require.NoError(t, checkUsername(long))
	id := shopperIDOf(long)
	assert.True(t, sale.ValidShopperID(id))
	assert.Error(t, checkUsername(strings.TrimPrefix(id, token.LocalPrefix)), "nobody can take the digest as a name")
}
