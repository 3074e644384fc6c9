package httpapi

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"flashsale/internal/core/staff"
	"flashsale/internal/loop"
)

const (
	// trustKeysFor is how long a revoked key may go on working.
	trustKeysFor = 750 * time.Millisecond
	// renewKeysAfter is early enough that a key in steady use never waits for a reading.
	renewKeysAfter = 250 * time.Millisecond
	// readingGap bounds the queries that any number of wrong tokens can cause.
	readingGap     = 50 * time.Millisecond
	readingTimeout = 2 * time.Second
)

// KeyReader returns every key, by the digest of its token.
type KeyReader func(context.Context) (map[staff.Digest]staff.Key, error)

// keyring holds all keys, and reads them again only while somebody bears one.
type keyring struct {
	read    KeyReader
	latest  atomic.Pointer[keyReading]
	flights singleflight.Group
	// lastTry belongs to the one flight that is under way.
	lastTry time.Time
}

type keyReading struct {
	keys  map[staff.Digest]staff.Key
	began time.Time
}

// find denies a token only by a reading that began after it was asked, so a new key works everywhere at once.
func (k *keyring) find(digest staff.Digest) (key staff.Key, found bool, err error) {
	asked, reading := time.Now(), k.latest.Load()
	if reading != nil && asked.Sub(reading.began) < trustKeysFor {
		if key, found = reading.keys[digest]; found {
			if asked.Sub(reading.began) > renewKeysAfter {
				k.flights.DoChan("", k.renew)
			}
			return key, true, nil
		}
	}
	for reading == nil || reading.began.Before(asked) {
		if _, err, _ := k.flights.Do("", k.renew); err != nil {
			return staff.Key{}, false, err
		}
		reading = k.latest.Load()
	}
	key, found = reading.keys[digest]
	return key, found, nil
}

func (k *keyring) renew() (any, error) {
	ctx, cancel := context.WithTimeout(context.Background(), readingTimeout)
	defer cancel()
	_ = loop.Sleep(ctx, readingGap-time.Since(k.lastTry)) // The gap is far below the timeout.
	k.lastTry = time.Now()
	keys, err := k.read(ctx)
	if err == nil {
		k.latest.Store(&keyReading{keys, k.lastTry})
	}
	return nil, err
}
