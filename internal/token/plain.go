package token

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"hash"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"flashsale/internal/core/sale"
)

const (
	// The other usual spellings of hs256Header: {"typ":"JWT","alg":"HS256"} and {"alg":"HS256"}.
	hs256HeaderTypeFirst = "eyJ0eXAiOiJKV1QiLCJhbGciOiJIUzI1NiJ9"
	hs256HeaderBare      = "eyJhbGciOiJIUzI1NiJ9"

	maxPlainBytes = 1024
	maxTimeDigits = 12
)

var strictBase64 = base64.RawURLEncoding.Strict()

// plainVerifier is a shortcut for the tokens that a rush brings, each seen once:
// HS256, with flat claims and no escapes. It only ever accepts. Whatever it does
// not understand or like is left to Verifier.parse. It takes 0.7 µs of CPU where the
// library takes 5.8 µs, of the 35 µs that a won claim costs a node.
type plainVerifier struct {
	issuer, audience string
	scratch          sync.Pool
}

type scratch struct {
	mac       hash.Hash
	sum       [sha256.Size]byte
	signature [2 * sha256.Size]byte
	signed    [maxPlainBytes]byte
	claims    [maxPlainBytes]byte
}

func newPlainVerifier(config Config) *plainVerifier {
	return &plainVerifier{issuer: config.Issuer, audience: config.Audience, scratch: sync.Pool{
		New: func() any { return &scratch{mac: hmac.New(sha256.New, []byte(config.Secret))} },
	}}
}

func (p *plainVerifier) verify(token string, now time.Time) (shopperID string, ok bool) {
	header, rest, _ := strings.Cut(token, ".")
	payload, signature, found := strings.Cut(rest, ".")
	if !found || len(token) > maxPlainBytes || header != hs256Header && header != hs256HeaderTypeFirst && header != hs256HeaderBare {
		return "", false
	}
	s := p.scratch.Get().(*scratch) //nolint:forcetypeassert // The pool holds nothing else.
	defer p.scratch.Put(s)

	signed := append(s.signed[:0], token[:len(header)+1+len(payload)]...)
	s.mac.Reset()
	s.mac.Write(signed)
	expected := strictBase64.AppendEncode(s.signature[:0], s.mac.Sum(s.sum[:0]))
	if !hmac.Equal(expected, []byte(signature)) {
		return "", false
	}
	text, err := strictBase64.AppendDecode(s.claims[:0], signed[len(header)+1:])
	if err != nil {
		return "", false
	}
	var claims plainClaims
	if !claims.read(text) || claims.expires <= now.Unix() || claims.notBefore > now.Unix() ||
		p.issuer != "" && string(claims.issuer) != p.issuer || p.audience != "" && string(claims.audience) != p.audience {
		return "", false
	}
	shopperID = string(claims.subject)
	return shopperID, sale.ValidShopperID(shopperID)
}

type plainClaims struct {
	subject, issuer, audience []byte
	expires, notBefore        int64
}

// read takes a JSON object whose values are plain strings, whole numbers, true, false and lists of those.
func (c *plainClaims) read(text []byte) bool {
	text, ok := cutMark(text, '{')
	for ok {
		var name []byte
		if name, text, ok = cutString(text); !ok {
			return false
		}
		if text, ok = cutMark(text, ':'); !ok {
			return false
		}
		if text, ok = c.readValue(name, text); !ok {
			return false
		}
		if string(text) == "}" {
			return true
		}
		text, ok = cutMark(text, ',')
	}
	return false
}

func (c *plainClaims) readValue(name, text []byte) (rest []byte, ok bool) {
	switch string(name) {
	case "sub":
		c.subject, rest, ok = cutString(text)
	case "iss":
		c.issuer, rest, ok = cutString(text)
	case "aud":
		c.audience, rest, ok = cutString(text)
	case "exp":
		c.expires, rest, ok = cutNumber(text)
	case "nbf":
		c.notBefore, rest, ok = cutNumber(text)
	default:
		rest, ok = skipValue(text)
	}
	return rest, ok
}

func skipValue(text []byte) (rest []byte, ok bool) {
	rest, isList := cutMark(text, '[')
	if !isList {
		return skipScalar(text)
	}
	for more := !bytes.HasPrefix(rest, []byte("]")); more; {
		if text, ok = skipScalar(rest); !ok {
			return nil, false
		}
		if rest, more = cutMark(text, ','); !more {
			rest = text
		}
	}
	return bytes.CutPrefix(rest, []byte("]"))
}

func skipScalar(text []byte) (rest []byte, ok bool) {
	if _, rest, ok = cutString(text); !ok {
		_, rest, ok = cutNumber(text)
	}
	if !ok {
		rest, ok = bytes.CutPrefix(text, []byte("true"))
	}
	if !ok {
		rest, ok = bytes.CutPrefix(text, []byte("false"))
	}
	return rest, ok
}

// cutMark cuts a punctuation mark, and the one space that some encoders put after it.
func cutMark(text []byte, mark byte) (rest []byte, ok bool) {
	if len(text) < 2 || text[0] != mark {
		return nil, false
	}
	if text[1] == ' ' {
		return text[2:], true
	}
	return text[1:], true
}

func cutString(text []byte) (value, rest []byte, ok bool) {
	if len(text) == 0 || text[0] != '"' {
		return nil, nil, false
	}
	value, rest, ok = bytes.Cut(text[1:], []byte{'"'})
	for _, b := range value {
		if b < ' ' || b == '\\' {
			return nil, nil, false
		}
	}
	return value, rest, ok && utf8.Valid(value)
}

func cutNumber(text []byte) (value int64, rest []byte, ok bool) {
	digits := 0
	for ; digits < min(len(text), maxTimeDigits) && text[digits] >= '0' && text[digits] <= '9'; digits++ {
		value = value*10 + int64(text[digits]-'0')
	}
	return value, text[digits:], digits > 0 && text[0] != '0'
}
