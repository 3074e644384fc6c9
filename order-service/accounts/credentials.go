package accounts

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gofiber/fiber/v2"
	"golang.org/x/text/unicode/norm"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/internal/token"
)

const (
	minUsername, maxUsername = 3, 64
	minPassword, maxPassword = 8, 256
)

type credentials struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

// readCredentials composes accents, which keyboards spell in different ways.
func readCredentials(c *fiber.Ctx) (credentials, error) {
	var given credentials
	switch err := httpapi.ReadJSON(c, httpapi.ShopperBodyLimit, &given); {
	case err != nil:
		return given, err
	case given.Username == "":
		return given, sale.Invalid("username", "is required")
	case given.Password == "":
		return given, sale.Invalid("password", "is required")
	}
	return credentials{Username: norm.NFC.String(given.Username), Password: norm.NFC.String(given.Password)}, nil
}

func (c credentials) checkNew() error {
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
