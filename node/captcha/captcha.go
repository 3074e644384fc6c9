// Package captcha asks arithmetic questions that any node can check. It keeps
// no state: an id carries its expiry and a signature, and its question follows
// from the secret and a nonce. The caller remembers which nonces are spent.
package captcha

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"
)

// Lifetime is how long a captcha can be answered.
const Lifetime = 60 * time.Second

const signatureBytes = 16

// Issue returns a new captcha for the shopper: its id, and its question as a
// PNG in a data URL. The secret binds it to one activity.
func Issue(secret, shopperID string, now time.Time) (id, imageDataURL string, err error) {
	nonce := rand.Text()
	expiry := strconv.FormatInt(now.Add(Lifetime).UnixMilli(), 10)
	imageDataURL, err = draw(questionOf(secret, nonce).text)
	if err != nil {
		return "", "", fmt.Errorf("draw captcha: %w", err)
	}
	return nonce + "." + expiry + "." + sign(secret, shopperID, nonce, expiry), imageDataURL, nil
}

// Check returns the captcha's nonce and whether the answer is right. The nonce
// is "" if the id is forged, expired, or another shopper's or activity's.
func Check(secret, shopperID, id, answer string, now time.Time) (nonce string, right bool) {
	nonce, rest, _ := strings.Cut(id, ".")
	expiry, signature, _ := strings.Cut(rest, ".")
	if secret == "" || !hmac.Equal([]byte(signature), []byte(sign(secret, shopperID, nonce, expiry))) {
		return "", false
	}
	if expiryMS, err := strconv.ParseInt(expiry, 10, 64); err != nil || now.UnixMilli() >= expiryMS {
		return "", false
	}
	// Chinese keyboards type full-width digits.
	given, err := strconv.Atoi(strings.TrimSpace(width.Narrow.String(answer)))
	return nonce, err == nil && given == questionOf(secret, nonce).answer
}

// Answer returns the right answer to a captcha, for tests that know the secret.
func Answer(secret, id string) string {
	nonce, _, _ := strings.Cut(id, ".")
	return strconv.Itoa(questionOf(secret, nonce).answer)
}

type question struct {
	text   string
	answer int
}

// questionOf picks the answer first, so that no guess is better than 1 in 72.
// The first number always has two digits, as the shop tells shoppers.
func questionOf(secret, nonce string) question {
	bits := digest(secret, "question", nonce)
	answer := 19 + int(binary.BigEndian.Uint32(bits)%72)
	operand := 1 + int(bits[4]%9)
	if bits[5]%2 == 0 {
		return question{fmt.Sprintf("%d+%d=?", answer-operand, operand), answer}
	}
	return question{fmt.Sprintf("%d-%d=?", answer+operand, operand), answer}
}

func sign(secret, shopperID, nonce, expiry string) string {
	return base64.RawURLEncoding.EncodeToString(digest(secret, "id", shopperID, nonce, expiry)[:signatureBytes])
}

// digest puts each field's length before it, so that no text can move between fields.
func digest(secret string, fields ...string) []byte {
	var message []byte
	for _, field := range fields {
		message = append(binary.AppendUvarint(message, uint64(len(field))), field...)
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(message)
	return mac.Sum(nil)
}
