package stacktest

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/connect"
	"flashsale/lua"
)

// Interleaver is a Redis client that pauses its caller at a chosen call, while
// the test does what another process might do at that moment.
type Interleaver struct {
	redis.UniversalClient
	t testing.TB

	mu    sync.Mutex
	steps map[moment]func()
}

type moment struct {
	call     string
	answered bool
}

// NewInterleaver connects until the test ends.
func NewInterleaver(t testing.TB, url string) *Interleaver {
	t.Helper()
	client, err := connect.Redis(url, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	i := &Interleaver{UniversalClient: client, t: t, steps: map[moment]func(){}}
	client.AddHook(i)
	return i
}

// Script names the calls of a script of package lua. Other calls go by their command, such as "hgetall".
func Script(name string) string { return redis.NewScript(lua.Source(name)).Hash() }

// Before runs step once, just before the next such call is sent. The test fails if none comes.
func (i *Interleaver) Before(call string, step func()) { i.plan(moment{call, false}, step) }

// After is Before for the moment when Redis has answered, and the caller does not know yet.
func (i *Interleaver) After(call string, step func()) { i.plan(moment{call, true}, step) }

func (i *Interleaver) plan(at moment, step func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.steps[at] = step
	i.t.Cleanup(func() { assert.Nil(i.t, i.take(at), "the call to pause at never came: %+v", at) })
}

func (i *Interleaver) take(at moment) func() {
	i.mu.Lock()
	defer i.mu.Unlock()
	defer delete(i.steps, at)
	return i.steps[at]
}

func (i *Interleaver) reach(answered bool, commands ...redis.Cmder) {
	for _, command := range commands {
		call := command.Name()
		switch call {
		case "evalsha":
			call = fmt.Sprint(command.Args()[1])
		case "eval":
			call = redis.NewScript(fmt.Sprint(command.Args()[1])).Hash()
		}
		if step := i.take(moment{call, answered}); step != nil {
			step()
		}
	}
}

func (i *Interleaver) around(send func() error, commands ...redis.Cmder) error {
	i.reach(false, commands...)
	err := send()
	if !redis.HasErrorPrefix(err, "NOSCRIPT") { // That call is about to be repeated.
		i.reach(true, commands...)
	}
	return err
}

// DialHook is part of redis.Hook.
func (*Interleaver) DialHook(next redis.DialHook) redis.DialHook { return next }

// ProcessHook is part of redis.Hook.
func (i *Interleaver) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		return i.around(func() error { return next(ctx, command) }, command)
	}
}

// ProcessPipelineHook is part of redis.Hook.
func (i *Interleaver) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		return i.around(func() error { return next(ctx, commands) }, commands...)
	}
}
