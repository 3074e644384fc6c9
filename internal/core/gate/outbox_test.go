package gate_test

import (
	"context"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
)

// afterBusyRead is a hook that runs whenever the busy list has been read.
type afterBusyRead func()

func (afterBusyRead) DialHook(next redis.DialHook) redis.DialHook { return next }

func (afterBusyRead) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (then afterBusyRead) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		if command.Name() == "zrange" {
			defer then()
		}
		return next(ctx, command)
	}
}

func TestOrderIsNotDeniedWhenTheIndexComesBackInMidSearch(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 1})
	require.Equal(t, "w", f.verdicts("ann"))
	require.NoError(t, f.redis.FlushAll(t.Context()).Err())
	f.redis.AddHook(afterBusyRead(sync.OnceFunc(func() {
		require.NoError(t, f.Reindex(t.Context(), func() error { return f.MarkBusy(t.Context(), f.spec.ID) }))
	})))

	_, _, err := f.FindQueued(t.Context(), firstOrder)
	require.ErrorIs(t, err, gate.ErrNotOpen)
}
