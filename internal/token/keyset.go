package token

import (
	"bytes"
	"cmp"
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
	// unusable says why there is no key, and is nil if there is one.
	unusable atomic.Pointer[error]

	mu   sync.Mutex
	next *fetch // The one that has not started yet.
}

type fetch struct {
	done chan struct{}
	err  error
}

func newKeySet(address string, log *slog.Logger) *keySet {
	k := &keySet{
		url:    address,
		log:    log,
		client: resty.New().SetTimeout(fetchTimeout).SetResponseBodyLimit(maxKeySetBytes).SetCloseConnection(true),
		wanted: loop.NewSignal(),
		next:   &fetch{done: make(chan struct{})},
	}
	k.unusable.Store(new(errors.New("it has not answered yet")))
	return k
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
		if current.err != nil && k.unusable.Load() != nil {
			k.unusable.Store(&current.err)
		}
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
		if k.unusable.Load() != nil {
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
	usable, err := k.parse(reply.Body())
	if err != nil {
		return err
	}
	storage := jwkset.NewMemoryStorage()
	keys, err := keyfunc.New(keyfunc.Options{Storage: storage})
	if err := cmp.Or(err, storage.KeyReplaceAll(ctx, usable)); err != nil {
		return fmt.Errorf("store the keys: %w", err)
	}
	k.document = reply.Body()
	k.keys.Store(&keys)
	k.generation.Add(1)
	if len(usable) == 0 {
		k.unusable.Store(new(errors.New("the set has no public signing key")))
	} else {
		k.unusable.Store(nil)
	}
	return nil
}

// bareKey leaves a key's certificate fields unread. No signature depends on them, and
// jwkset refuses a key over one that is miswritten, as x5t is in older Auth0 keys.
type bareKey struct {
	jwkset.JWKMarshal
	Chain  json.RawMessage `json:"x5c"`
	SHA1   json.RawMessage `json:"x5t"`
	SHA256 json.RawMessage `json:"x5t#S256"`
	URL    json.RawMessage `json:"x5u"`
}

// parse keeps the public signing keys. One odd key does not spoil the others.
func (k *keySet) parse(document []byte) (usable []jwkset.JWK, err error) {
	var set struct {
		Keys    []json.RawMessage `json:"keys"`
		JWKSURI string            `json:"jwks_uri"`
	}
	err = json.Unmarshal(document, &set)
	switch {
	case set.Keys == nil && set.JWKSURI != "":
		return nil, errors.New("the reply is a discovery document; give its jwks_uri instead")
	case set.Keys == nil || err != nil:
		return nil, errors.New("the reply is not a JSON Web Key Set")
	}
	for _, text := range set.Keys {
		var entry bareKey
		unreadable := json.Unmarshal(text, &entry)
		if entry.USE == jwkset.UseEnc {
			continue
		}
		key, err := jwkset.NewJWKFromMarshal(entry.JWKMarshal, jwkset.JWKMarshalOptions{}, jwkset.JWKValidateOptions{})
		if err := cmp.Or(unreadable, err); err != nil {
			k.log.Warn("skipping a key of the key set", "kid", entry.KID, "error", err)
			continue
		}
		usable = append(usable, key)
	}
	return usable, nil
}
