// Package upstream reads the list of activities from a shop's own coupon service.
package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/go-resty/resty/v2"

	"flashsale/internal/core/sale"
)

// The bounds of one poll.
const (
	pageTimeout    = 4 * time.Second
	pollTimeout    = time.Minute
	maxPageBytes   = 16 << 20
	maxPollBytes   = 64 << 20
	maxPages       = 1000
	maxEntries     = 100_000
	maxCursorBytes = 4 << 10
	maxRedirects   = 5
)

// Client polls one coupon service.
type Client struct {
	http  *resty.Client
	url   url.URL
	token string
}

// New returns a client for the list at address. The token may be empty.
func New(address, token string) (*Client, error) {
	parsed, ok := sale.ParseWebURL(address)
	if !ok {
		return nil, errors.New("the upstream URL must start with http:// or https:// and name a host")
	}
	token = strings.TrimSpace(token)
	if strings.ContainsFunc(token, unicode.IsControl) {
		return nil, errors.New("the upstream token holds a control character")
	}
	client := resty.New().
		SetTimeout(pageTimeout).
		SetResponseBodyLimit(maxPageBytes).
		SetRedirectPolicy(resty.RedirectPolicyFunc(stayOnOrigin)).
		SetHeader("Accept", "application/json").
		SetHeader("User-Agent", "flashsale").
		SetAuthToken(token).
		SetDisableWarn(true)
	return &Client{http: client, url: *parsed, token: token}, nil
}

// stayOnOrigin keeps the token from other servers, and the catalog from their replies.
func stayOnOrigin(next *http.Request, via []*http.Request) error {
	if next.URL.Scheme != via[0].URL.Scheme || next.URL.Host != via[0].URL.Host {
		return errors.New("the reply redirects to another server")
	}
	if len(via) > maxRedirects {
		return errors.New("the reply redirects in a loop")
	}
	return nil
}

// Fetch returns the entries of all pages, valid or not.
// If any page fails, it returns only an error. No text that it returns holds the
// token or the URL's query.
func (c *Client) Fetch(ctx context.Context) ([]Entry, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	var entries []json.RawMessage
	cursor, seen, size := "", map[string]bool{}, 0
	for number := 1; number <= maxPages; number++ {
		page, pageBytes, err := c.fetchPage(ctx, cursor)
		if err != nil {
			return nil, fmt.Errorf("page %d: %s", number, c.redact(err.Error()))
		}
		entries, size = append(entries, page.Data...), size+pageBytes
		switch {
		case size > maxPollBytes || len(entries) > maxEntries:
			return nil, fmt.Errorf("the list is over %d MiB or %d entries", maxPollBytes>>20, maxEntries)
		case page.Next == nil || *page.Next == "":
			return c.parseEntries(entries), nil
		case len(*page.Next) > maxCursorBytes:
			return nil, fmt.Errorf(`page %d: "next" is over %d bytes`, number, maxCursorBytes)
		case seen[*page.Next]:
			return nil, fmt.Errorf(`page %d: "next" repeats an earlier cursor, so the pages form a loop`, number)
		}
		cursor = *page.Next
		seen[cursor] = true
	}
	return nil, fmt.Errorf("the list has over %d pages", maxPages)
}

type page = sale.Page[json.RawMessage]

func (c *Client) fetchPage(ctx context.Context, cursor string) (_ page, size int, _ error) {
	address := c.url
	if cursor != "" {
		query := address.Query()
		query.Set("cursor", cursor)
		address.RawQuery = query.Encode()
	}
	reply, err := c.http.R().SetContext(ctx).Get(address.String())
	if err != nil {
		return page{}, 0, describe(err)
	}
	if status := reply.StatusCode(); status != http.StatusOK {
		return page{}, 0, fmt.Errorf("the reply has status %d %s", status, http.StatusText(status))
	}
	parsed, err := parsePage(reply.Body())
	return parsed, len(reply.Body()), err
}

func describe(err error) error {
	switch {
	case errors.Is(err, resty.ErrResponseBodyTooLarge):
		return fmt.Errorf("the reply is over %d MiB", maxPageBytes>>20)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("timed out: a page may take %v, and all of them %v", pageTimeout, pollTimeout)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return fmt.Errorf("no whole reply: %w", err)
}

func parsePage(body []byte) (page, error) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	var parsed page
	err := json.Unmarshal(body, &parsed)
	_, malformed := errors.AsType[*json.SyntaxError](err)
	switch {
	case bytes.HasPrefix(body, []byte("<")):
		return page{}, errors.New("the reply is HTML or XML, not JSON")
	case malformed:
		return page{}, fmt.Errorf("the reply is not whole JSON: %w", err)
	case err != nil || parsed.Data == nil:
		return page{}, errors.New(`the reply must be an object with a list in "data", and a string or null in "next"`)
	default:
		return parsed, nil
	}
}

// redact hides the token, which a service may echo, and bounds the text.
func (c *Client) redact(text string) string {
	if c.token != "" {
		text = strings.ReplaceAll(text, c.token, "[token]")
	}
	return fmt.Sprintf("%.300s", text)
}
