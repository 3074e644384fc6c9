package token

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/go-resty/resty/v2"
	"github.com/golang-jwt/jwt/v5"

	"flashsale/internal/loop"
)

const (
	// fetchSpacing bounds what made-up key ids can cost the shop's login.
	fetchSpacing = time.Second
	// refreshEvery bounds how long a withdrawn key is still trusted.
	refreshEvery   = time.Minute
	fetchTimeout   = 3 * time.Second
	maxFetchWait   = 3 * time.Second
	maxKeySetBytes = 1 << 20
)

var errKeySetUnreachable = errors.New("the key set cannot be fetched")

// keySet follows the public keys at a URL. While the URL fails, the last keys stay.
//
// keyfunc's own refreshing does not serve here. It drops a whole set over one odd key,
// reads a reply of any size, cannot tell an outage from an unknown key, and lets each
// request with a new key queue for a fetch of its own, so a rotation in a rush fails most.
type keySet struct {
	url    string
	log    *slog.Logger
	client *resty.Client
	wanted loop.Signal
	// generation rises after each change of the keys.
	generation atomic.Uint64
	keys       atomic.Pointer[keyfunc.Keyfunc]
	document   []byte

	mu   sync.Mutex
	next *fetch // The one that has not started yet.
}

type fetch struct {
	done chan struct{}
	err  error
}

func newKeySet(address string, log *slog.Logger) *keySet {
	return &keySet{
		url:    address,
		log:    log,
		client: resty.New().SetTimeout(fetchTimeout).SetResponseBodyLimit(maxKeySetBytes).SetCloseConnection(true),
		wanted: loop.NewSignal(),
		next:   &fetch{done: make(chan struct{})},
	}
}

// find returns the token's key. For an unknown one it waits for a fetch that
// starts after the call, so the first token under a new key already passes.
func (k *keySet) find(token *jwt.Token) (any, error) {
	coming := k.coming()
	if keys := k.keys.Load(); keys != nil {
		if key, err := (*keys).Keyfunc(token); !errors.Is(err, jwkset.ErrKeyNotFound) {
			return key, err
		}
	}
	k.wanted.Send()
	select {
	case <-coming.done:
	case <-time.After(maxFetchWait):
		return nil, errKeySetUnreachable
	}
	if coming.err != nil {
		return nil, errKeySetUnreachable
	}
	return (*k.keys.Load()).Keyfunc(token)
}

func (k *keySet) coming() *fetch {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.next
}

func (k *keySet) run(ctx context.Context) {
	for failing := false; ; {
		k.mu.Lock()
		current := k.next
		k.next = &fetch{done: make(chan struct{})}
		k.mu.Unlock()

		current.err = k.load(ctx)
		close(current.done)
		if current.err != nil && !failing && ctx.Err() == nil {
			k.log.Warn("cannot fetch the key set at --jwks-url", "error", current.err)
		}
		failing = current.err != nil

		select {
		case <-ctx.Done():
			return
		case <-time.After(fetchSpacing):
		}
		if k.keys.Load() == nil {
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-k.wanted:
		case <-time.After(refreshEvery):
		}
	}
}

func (k *keySet) load(ctx context.Context) error {
	reply, err := k.client.R().SetContext(ctx).SetHeader("Accept", "application/json").Get(k.url)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // Without the URL, which may hold a credential.
	}
	if err != nil {
		return err
	}
	if reply.StatusCode() != http.StatusOK {
		return fmt.Errorf("it answers %s", reply.Status())
	}
	if k.document != nil && bytes.Equal(reply.Body(), k.document) {
		return nil
	}
	keys, err := k.parse(ctx, reply.Body())
	if err != nil {
		return err
	}
	k.document = reply.Body()
	k.keys.Store(&keys)
	k.generation.Add(1)
	return nil
}

// parse keeps the public signing keys. One odd key does not spoil the others.
func (k *keySet) parse(ctx context.Context, document []byte) (keyfunc.Keyfunc, error) {
	var set jwkset.JWKSMarshal
	if err := json.Unmarshal(document, &set); err != nil || set.Keys == nil {
		return nil, errors.New("the reply is not a JSON Web Key Set")
	}
	var usable []jwkset.JWK
	for _, entry := range set.Keys {
		if entry.USE == jwkset.UseEnc {
			continue
		}
		key, err := jwkset.NewJWKFromMarshal(entry, jwkset.JWKMarshalOptions{}, jwkset.JWKValidateOptions{})
		if err != nil {
			k.log.Warn("skipping a key of the key set", "kid", entry.KID, "error", err)
			continue
		}
		usable = append(usable, key)
	}
	storage := jwkset.NewMemoryStorage()
	if err := storage.KeyReplaceAll(ctx, usable); err != nil {
		return nil, fmt.Errorf("store the keys: %w", err)
	}
	return keyfunc.New(keyfunc.Options{Storage: storage})
}
