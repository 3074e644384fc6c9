// Package client is a typed client of the admin API.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-resty/resty/v2"

	"flashsale/internal/core/sale"
)

const (
	// callTimeout leaves room for the slow routes: audits, imports and rebuilds.
	callTimeout   = 5 * time.Minute
	maxReplyBytes = 256 << 20
	pageSize      = 1000
)

// Client calls one cluster with one token. It is safe for concurrent use, and
// never repeats a request.
type Client struct {
	url  string
	http *resty.Client
}

// New returns a client of the cluster at address. It does not dial.
func New(address, token string) (*Client, error) {
	if u, ok := sale.ParseWebURL(address); !ok || u.User != nil || u.RawQuery != "" {
		return nil, errors.New("the cluster's URL must look like http://127.0.0.1:8080")
	}
	address = strings.TrimRight(address, "/")
	// Following a redirect would turn a POST into a GET, whose 200 would pass for success.
	stay := resty.RedirectPolicyFunc(func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse })
	return &Client{url: address, http: resty.New().SetBaseURL(address + "/admin/v1").SetAuthToken(token).
		SetRedirectPolicy(stay).SetDoNotParseResponse(true).SetDisableWarn(true)}, nil
}

// URL is the cluster's address, without a trailing slash.
func (c *Client) URL() string { return c.url }

// request is one call. Its path is below /admin/v1, and empty query values are left out.
type request struct {
	method, path string
	query        map[string]string
	// body is JSON, unless contentType says otherwise.
	body        []byte
	contentType string
}

func get(path string) request  { return request{method: http.MethodGet, path: path} }
func post(path string) request { return request{method: http.MethodPost, path: path} }

func (r request) with(name, value string) request {
	query := map[string]string{name: value}
	maps.Copy(query, r.query)
	r.query = query
	return r
}

// pathOf joins segments, each of which stays one segment whatever it holds.
func pathOf(segments ...string) string {
	var path strings.Builder
	for _, segment := range segments {
		path.WriteString("/" + url.PathEscape(segment))
	}
	return path.String()
}

// open sends the request and returns the body of a 2xx reply, for the caller to close.
func (c *Client) open(ctx context.Context, r request) (io.ReadCloser, error) {
	sending := c.http.R().SetContext(ctx)
	for name, value := range r.query {
		if value != "" {
			sending.SetQueryParam(name, value)
		}
	}
	if r.body != nil {
		sending.SetBody(r.body).SetHeader("Content-Type", "application/json")
	}
	if r.contentType != "" {
		sending.SetHeader("Content-Type", r.contentType)
	}
	reply, err := sending.Execute(r.method, r.path)
	if err != nil {
		return nil, c.noAnswer(err)
	}
	if !reply.IsSuccess() {
		defer func() { _ = reply.RawBody().Close() }()
		return nil, readProblem(reply.StatusCode(), reply.RawBody())
	}
	return reply.RawBody(), nil
}

// exchange returns the whole body of a 2xx reply.
func (c *Client) exchange(ctx context.Context, r request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	body, err := c.open(ctx, r)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	reply, err := io.ReadAll(io.LimitReader(body, maxReplyBytes+1))
	if err != nil {
		return nil, c.noAnswer(err)
	}
	if len(reply) > maxReplyBytes {
		return nil, fmt.Errorf("the reply of %s is over %d bytes", c.url, maxReplyBytes)
	}
	return reply, nil
}

func call[T any](ctx context.Context, c *Client, r request) (T, error) {
	var result T
	reply, err := c.exchange(ctx, r)
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(reply, &result); err != nil {
		return result, fmt.Errorf("%s does not answer as a flashsale cluster: %w", c.url, err)
	}
	return result, nil
}

// list reads every page.
func list[T any](ctx context.Context, c *Client, r request) ([]T, error) {
	return listUpTo[T](ctx, c, r, math.MaxInt)
}

func listUpTo[T any](ctx context.Context, c *Client, r request, most int) ([]T, error) {
	all, cursor := []T{}, ""
	for {
		page, err := call[sale.Page[T]](ctx, c, r.with("limit", strconv.Itoa(min(pageSize, most-len(all)))).with("cursor", cursor))
		if err != nil {
			return nil, err
		}
		all = append(all, page.Data...)
		if page.Next == nil || len(all) >= most {
			return all, nil
		}
		if *page.Next == cursor {
			return nil, fmt.Errorf("%s gives the same page again and again", c.url)
		}
		cursor = *page.Next
	}
}
