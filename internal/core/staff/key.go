package staff

import (
	"crypto/rand"
	"crypto/sha256"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"flashsale/internal/core/sale"
)

const (
	// MaxKeys bounds the keys, all of which a service holds in memory.
	MaxKeys = 1000
	// TokenPrefix starts the token of every key.
	TokenPrefix = "fsk_"

	maxNameRunes = 100
)

// Key lets one person or program use the admin API.
type Key struct {
	ID        int64      `json:"id,string"`
	Name      string     `json:"name"`
	Role      Role       `json:"role"`
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt *time.Time `json:"expires_at"`
}

// Actor returns who acts with the key.
func (k Key) Actor() Actor { return Actor{Name: k.Name, Role: k.Role, KeyID: k.ID} }

// Expired reports whether the key has stopped working by then.
func (k Key) Expired(now time.Time) bool { return k.ExpiresAt != nil && !now.Before(*k.ExpiresAt) }

// Check refuses a key that is asked for. Names may repeat, so that a key can be replaced before it is revoked.
func (k Key) Check(now time.Time) error {
	switch shown := visible(k.Name); {
	case shown == "" || !utf8.ValidString(k.Name) || utf8.RuneCountInString(k.Name) > maxNameRunes || strings.ContainsFunc(k.Name, breaksLine):
		return sale.Invalid("name", "must be one line of 1 to %d characters", maxNameRunes)
	case slices.ContainsFunc([]Actor{AdminToken, CheckoutToken, Poll}, func(a Actor) bool { return strings.EqualFold(a.Name, shown) }):
		return sale.Invalid("name", "%s is what the log calls an actor who has no key; choose another", k.Name)
	case !slices.Contains(Roles, k.Role):
		return sale.Invalid("role", "must be viewer, editor, support, checkout or owner")
	case k.Expired(now) || k.ExpiresAt != nil && k.ExpiresAt.Year() > 9999:
		return sale.Invalid("expires_at", "must be in the future, and before the year 10000")
	}
	return nil
}

// breaksLine also has the marks that would turn the rest of a line of the log around.
func breaksLine(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// visible returns what a reader sees of a name.
func visible(name string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, name))
}

// IssuedKey is a new key with its token, which is never shown again.
type IssuedKey struct {
	Key
	Token string `json:"token"`
}

// ErrTokenAsName refuses a key whose name was pasted in error.
var ErrTokenAsName = sale.Invalid("name", "is a token, which the log must not hold; give a person's or a program's name")

// NewToken returns a token with too many random bits to guess, so a fast hash is enough to store it.
func NewToken() string { return TokenPrefix + rand.Text() + rand.Text() }

var tokenPattern = regexp.MustCompile(TokenPrefix + "[A-Z2-7]{26,}")

// HideTokens replaces the keys' tokens in someone's text, and those of the flags, which have no pattern.
func HideTokens(text string, flagTokens []string) string {
	const hidden = "[token]"
	for _, token := range flagTokens {
		if token != "" {
			text = strings.ReplaceAll(text, token, hidden)
		}
	}
	return tokenPattern.ReplaceAllLiteralString(text, hidden)
}

// Digest is all that is kept of a token.
type Digest [sha256.Size]byte

// DigestOf hashes a token.
func DigestOf(token string) Digest { return sha256.Sum256([]byte(token)) }
