package beacon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-resty/resty/v2"

	"flashsale/internal/core/sale"
)

const (
	replyTimeout  = 4 * time.Second
	maxReplyBytes = 16 << 10
)

// Relay is a server that hands out a chain's rounds. Nothing that it says of
// a round is believed without the chain's signature.
type Relay struct {
	http *resty.Client
	url  *url.URL
	// hash names the chain, if the address does.
	hash  string
	known atomic.Pointer[Chain]
}

// NewRelay returns the relay at a chain's address. It does not dial.
func NewRelay(address string) (*Relay, error) {
	parsed, ok := sale.ParseWebURL(strings.TrimRight(strings.TrimSpace(address), "/"))
	if !ok {
		return nil, errors.New("a chain's address looks like https://RELAY/CHAIN_HASH")
	}
	r := &Relay{url: parsed, http: resty.New().SetTimeout(replyTimeout).SetResponseBodyLimit(maxReplyBytes).
		SetRedirectPolicy(resty.NoRedirectPolicy()).SetHeader("User-Agent", "flashsale").SetDisableWarn(true)}
	for segment := range strings.SplitSeq(parsed.Path, "/") {
		if r.hash != "" {
			return nil, errors.New("a chain's address ends with the chain's hash")
		}
		if IsHash(segment) {
			r.hash = segment
		}
	}
	if quicknet := Quicknet(); r.hash == quicknet.Hash {
		r.known.Store(&quicknet)
	}
	return r, nil
}

// Known returns what is known of the chain without asking, which may be nothing.
func (r *Relay) Known() (hash string, chain *Chain) {
	if chain = r.known.Load(); chain != nil {
		return chain.Hash, chain
	}
	return r.hash, nil
}

// Chain returns the chain at the relay's address. The first good answer stands.
func (r *Relay) Chain(ctx context.Context) (Chain, error) {
	if r.known.Load() == nil {
		chain, err := r.askChain(ctx)
		if err != nil {
			return Chain{}, err
		}
		r.known.CompareAndSwap(nil, &chain)
	}
	return *r.known.Load(), nil
}

func (r *Relay) askChain(ctx context.Context) (Chain, error) {
	quicknet := Quicknet()
	chain, err := get[Chain](ctx, r, "info")
	switch {
	case err != nil:
		return Chain{}, err
	case r.hash != "" && chain.Hash != r.hash:
		return Chain{}, errors.New("the beacon describes another chain than its address names")
	case chain.Hash == quicknet.Hash:
		return quicknet, nil
	// With no groupHash the hash cannot be repeated. Such a chain is taken on the word of its address.
	case chain.GroupHash != "" && chain.Sum() != chain.Hash:
		return Chain{}, errors.New("the beacon gives a key or times that are not those of its chain's hash")
	}
	return chain, chain.Usable()
}

// Round returns a round's signature, once checked, and its randomness.
func (r *Relay) Round(ctx context.Context, chain Chain, round uint64) (signature, randomness string, err error) {
	reply, err := get[struct{ Signature string }](ctx, r, path.Join("public", strconv.FormatUint(round, 10)))
	if err != nil {
		return "", "", err
	}
	randomness, err = chain.Randomness(round, reply.Signature)
	return strings.ToLower(reply.Signature), randomness, err
}

// Unreachable is a failure to get any reply. Its cause may name private addresses.
type Unreachable struct{ Cause error }

// NoAnswer is all of an Unreachable that the public may read.
const NoAnswer = "the beacon does not answer"

func (u Unreachable) Error() string { return NoAnswer + ": " + u.Cause.Error() }

func get[T any](ctx context.Context, r *Relay, resource string) (value T, err error) {
	reply, err := r.http.R().SetContext(ctx).Get(r.url.JoinPath(resource).String())
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	switch {
	case err != nil:
		return value, Unreachable{err}
	case !reply.IsSuccess():
		return value, fmt.Errorf("the beacon answers /%s with status %d", resource, reply.StatusCode())
	case json.Unmarshal(reply.Body(), &value) != nil:
		return value, fmt.Errorf("the beacon's /%s is not what drand sends", resource)
	}
	return value, nil
}
