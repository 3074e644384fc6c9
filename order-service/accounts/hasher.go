package accounts

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"golang.org/x/crypto/argon2"

	"flashsale/internal/core/sale"
)

const (
	saltBytes, keyBytes = 16, 32

	maxHashing = 4
	maxWaiting = 1024
	maxWait    = 20 * time.Second

	// costFormat starts a hash in the PHC string format; salt and key follow.
	costFormat = "$argon2id$v=19$m=%d,t=%d,p=1$"
)

// cost is stored with each hash, so raising it keeps old passwords valid.
type cost struct{ memoryKiB, passes uint32 }

var (
	currentCost = cost{memoryKiB: 19 << 10, passes: 2}
	decoyHash   = encodeHash(currentCost, make([]byte, saltBytes), make([]byte, keyBytes))

	errBusy        = sale.Errorf(sale.CodeUnavailable, "too many shoppers are logging in at once; try again")
	errDamagedHash = errors.New("the stored password hash is damaged")
)

// hasher runs a few hashes at a time, so that a rush of logins cannot take the
// memory and processors that orders need. The rest wait in a bounded line.
type hasher struct {
	inLine, hashing chan struct{}
	maxWait         time.Duration
}

func newHasher() *hasher {
	return &hasher{
		inLine:  make(chan struct{}, maxWaiting),
		hashing: make(chan struct{}, min(runtime.GOMAXPROCS(0), maxHashing)),
		maxWait: maxWait,
	}
}

func (h *hasher) hash(password string) (string, error) {
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // crypto/rand does not fail.
	key, err := h.derive(password, salt, currentCost)
	if err != nil {
		return "", err
	}
	return encodeHash(currentCost, salt, key), nil
}

func (h *hasher) verify(password, hash string) (bool, error) {
	var c cost
	fields := strings.Split(hash, "$")
	if _, err := fmt.Sscanf(hash, costFormat, &c.memoryKiB, &c.passes); err != nil || c.passes == 0 || len(fields) != 6 {
		return false, errDamagedHash
	}
	salt, saltErr := base64.RawStdEncoding.DecodeString(fields[4])
	want, keyErr := base64.RawStdEncoding.DecodeString(fields[5])
	if saltErr != nil || keyErr != nil {
		return false, errDamagedHash
	}
	key, err := h.derive(password, salt, c)
	return err == nil && subtle.ConstantTimeCompare(key, want) == 1, err
}

func (h *hasher) derive(password string, salt []byte, c cost) ([]byte, error) {
	select {
	case h.inLine <- struct{}{}:
		defer func() { <-h.inLine }()
	default:
		return nil, errBusy
	}
	select {
	case h.hashing <- struct{}{}:
		defer func() { <-h.hashing }()
	case <-time.After(h.maxWait):
		return nil, errBusy
	}
	return argon2.IDKey([]byte(password), salt, c.passes, c.memoryKiB, 1, keyBytes), nil
}

func encodeHash(c cost, salt, key []byte) string {
	return fmt.Sprintf(costFormat, c.memoryKiB, c.passes) +
		base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(key)
}
