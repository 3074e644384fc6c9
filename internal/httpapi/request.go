package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
)

// Within gives the handlers after it a deadline in c.UserContext(), in place of any earlier one.
func Within(timeout time.Duration) fiber.Handler {
	return func(c *fiber.Ctx) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(c.UserContext()), timeout)
		defer cancel()
		c.SetUserContext(ctx)
		return c.Next()
	}
}

// Body returns the request's body, which is valid until the handler returns.
// A compressed one is refused, as its size says nothing about what it holds.
func Body(c *fiber.Ctx, limit int) ([]byte, error) {
	body := c.Request().Body()
	if len(body) == 0 {
		return nil, nil
	}
	if len(body) > limit {
		return nil, sale.Errorf(sale.CodeTooLarge, "the body is over %d bytes", limit)
	}
	if encoding := c.Get(fiber.HeaderContentEncoding); encoding != "" && encoding != "identity" {
		return nil, sale.Invalid("Content-Encoding", "compressed bodies are not accepted")
	}
	return body, nil
}

// ReadJSON decodes the body into a struct. An empty body leaves it as it is.
func ReadJSON[T any](c *fiber.Ctx, limit int, into *T) error {
	body, err := Body(c, limit)
	if err != nil || len(bytes.TrimSpace(body)) == 0 {
		return err
	}
	if !utf8.Valid(body) {
		return sale.Invalid("body", "must be UTF-8")
	}
	err = json.Unmarshal(body, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return sale.Invalid(mismatch.Field, "must be %s", describeKind(mismatch.Type.Kind()))
	}
	if err != nil {
		return sale.Invalid("body", "must be a JSON object")
	}
	return nil
}

func describeKind(kind reflect.Kind) string {
	switch kind {
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	default:
		return "a " + kind.String()
	}
}

// Param returns a path parameter, unescaped and safe to keep.
func Param(c *fiber.Ctx, name string) string {
	value := strings.Clone(c.Params(name))
	if unescaped, err := url.PathUnescape(value); err == nil {
		return unescaped
	}
	return value
}

// Query returns a query parameter that is safe to keep: its first value that is not empty.
func Query(c *fiber.Ctx, name string) string {
	for key, value := range c.Request().URI().QueryArgs().All() {
		if len(value) > 0 && (string(key) == name || hasIDAlias(name) && string(key) == name+"_id") {
			return string(value)
		}
	}
	return ""
}

// hasIDAlias reports whether a filter may also be spelt as the field that it filters by.
func hasIDAlias(name string) bool { return name == "activity" || name == "shopper" }

// isBare reports whether a parameter is given with no equals sign.
func isBare(c *fiber.Ctx, name string) bool {
	return slices.Contains(strings.Split(string(c.Request().URI().QueryString()), "&"), name)
}

// QueryBool returns a true-or-false query parameter, or nil if it is left out.
func QueryBool(c *fiber.Ctx, name string) (*bool, error) {
	text := Query(c, name)
	if text == "" {
		// A bare ?dry_run must not be taken for its absence.
		if isBare(c, name) {
			return new(true), nil
		}
		return nil, nil
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		return nil, sale.Invalid(name, "must be true or false")
	}
	return &value, nil
}

// QueryTime returns a query parameter that is a time with an offset, or the zero time if it is left out.
func QueryTime(c *fiber.Ctx, name string) (time.Time, error) {
	text := Query(c, name)
	if text == "" {
		return time.Time{}, nil
	}
	moment, err := sale.ReadTime([]byte(strconv.Quote(text)))
	if err != nil {
		return moment, sale.Invalid(name, "%v, whose + is %%2B in a URL", err)
	}
	return moment.UTC(), nil
}

// JSON sends a reply that no cache may keep.
func JSON[T any](c *fiber.Ctx, status int, reply T) error {
	NoStore(c)
	return c.Status(status).JSON(reply)
}

// Answer sends the reply with a 200, unless making it has failed.
func Answer[T any](c *fiber.Ctx, reply T, err error) error {
	if err != nil {
		return err
	}
	return JSON(c, fiber.StatusOK, reply)
}

// Download streams a file, and closes body when the reply ends or the client leaves. If
// reading fails, the connection closes without the last chunk, which the client notices.
func Download(c *fiber.Ctx, name, contentType string, body io.ReadCloser) error {
	NoStore(c)
	c.Attachment(name)
	c.Set(fiber.HeaderContentType, contentType)
	c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
	return c.SendStream(body)
}
