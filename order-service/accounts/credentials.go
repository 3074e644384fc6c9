package accounts

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"flashsale/internal/core/sale"
	"flashsale/internal/token"
)

const (
	minUsername, maxUsername = 3, 64
	minPassword, maxPassword = 8, 256
)

// Credentials are what a shopper types.
type Credentials struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

// normalize composes accents, which keyboards spell in different ways.
func (c *Credentials) normalize() error {
	switch {
	case c.Username == "":
		return sale.Invalid("username", "is required")
	case c.Password == "":
		return sale.Invalid("password", "is required")
	}
	c.Username, c.Password = norm.NFC.String(c.Username), norm.NFC.String(c.Password)
	return nil
}

func (c *Credentials) checkNew() error {
	if err := checkUsername(c.Username); err != nil {
		return err
	}
	return checkLength("password", c.Password, minPassword, maxPassword)
}

func checkUsername(name string) error {
	if name != strings.TrimSpace(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return sale.Invalid("username", "must hold no invisible characters, and no space at either end")
	}
	return checkLength("username", name, minUsername, maxUsername)
}

func checkLength(field, text string, least, most int) error {
	if length := utf8.RuneCountInString(text); length < least || length > most {
		return sale.Invalid(field, "must be %d to %d characters", least, most)
	}
	return nil
}

// shopperIDOf keeps the name readable where it fits. The digest form is longer
// than any username, so the two forms never collide.
func shopperIDOf(username string) string {
	if id := token.LocalPrefix + username; len(id) <= sale.MaxShopperIDBytes {
		return id
	}
	sum := sha256.Sum256([]byte(username))
	return token.LocalPrefix + "sha256:" + hex.EncodeToString(sum[:])
}
