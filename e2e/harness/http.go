package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/internal/token"
)

var httpClient = &http.Client{
	Timeout:       Patience,
	Transport:     &http.Transport{MaxIdleConnsPerHost: 256, IdleConnTimeout: 30 * time.Second},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Request is an HTTP request.
type Request struct {
	Method string
	// Path goes to nginx, unless it is a whole URL.
	Path string
	// Token, if set, is sent as the bearer.
	Token  string
	Header http.Header
	// Body is sent as it is if it is a string or []byte, and otherwise as JSON.
	Body any
}

// Reply is a whole HTTP reply.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Try sends a request and returns any reply, with an error if the reply departs
// from the OpenAPI document. It may be called from any goroutine.
func (c *Cluster) Try(ctx context.Context, r Request) (*Reply, error) {
	body, err := encode(r.Body)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(r.Path, "/") {
		r.Path = c.URL + r.Path
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, r.Path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if len(body) > 0 {
		request.Header.Set("Content-Type", "application/json")
	}
	if r.Token != "" {
		request.Header.Set("Authorization", "Bearer "+r.Token)
	}
	maps.Copy(request.Header, r.Header)
	watchClaimCode(request)
	response, err := cmp.Or(c.HTTP, httpClient).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply := &Reply{Status: response.StatusCode, Header: response.Header}
	if reply.Body, err = io.ReadAll(response.Body); err != nil {
		return nil, err
	}
	if c.Outdated {
		return reply, nil
	}
	return reply, checkReply(request, reply)
}

func encode(body any) ([]byte, error) {
	switch body := body.(type) {
	case nil:
		return nil, nil
	case []byte:
		return body, nil
	case string:
		return []byte(body), nil
	default:
		return json.Marshal(body)
	}
}

// Do sends a request and requires a reply, of any status.
func (c *Cluster) Do(t testing.TB, r Request) *Reply {
	t.Helper()
	reply, err := c.Try(context.Background(), r)
	require.NoError(t, err, "%s %s", r.Method, r.Path)
	return reply
}

// Get reads a path, or a whole URL, with no token.
func (c *Cluster) Get(t testing.TB, path string) *Reply {
	t.Helper()
	return c.Do(t, Request{Method: http.MethodGet, Path: path})
}

// Admin sends a request with the admin token.
func (c *Cluster) Admin(t testing.TB, method, path string, body any) *Reply {
	t.Helper()
	return c.Do(t, Request{Method: method, Path: path, Token: c.AdminToken, Body: body})
}

// As sends a request with a shopper's token.
func (c *Cluster) As(t testing.TB, shopper, method, path string, body any) *Reply {
	t.Helper()
	return c.Do(t, Request{Method: method, Path: path, Token: c.Token(shopper), Body: body})
}

// Token returns a shopper's token, good for an hour.
func (c *Cluster) Token(shopper string) string {
	return token.Sign(c.JWTSecret, shopper, time.Now().Add(time.Hour))
}

func (r *Reply) String() string { return fmt.Sprintf("%d %.2000s", r.Status, r.Body) }

// Problem returns the reply's problem document, which is empty if it has none.
func (r *Reply) Problem() httpapi.Problem {
	var problem httpapi.Problem
	if r.Status >= http.StatusBadRequest {
		_ = json.Unmarshal(r.Body, &problem)
	}
	return problem
}

// Code returns the code of the reply's problem, or "".
func (r *Reply) Code() sale.Code { return r.Problem().Code }

// Require requires a status, and returns the reply.
func (r *Reply) Require(t testing.TB, status int) *Reply {
	t.Helper()
	require.Equal(t, status, r.Status, "%s", r)
	return r
}

// RequireProblem requires a problem document with that status and code.
func (r *Reply) RequireProblem(t testing.TB, status int, code sale.Code) httpapi.Problem {
	t.Helper()
	r.Require(t, status)
	require.Equal(t, "application/problem+json", r.Header.Get("Content-Type"), "%s", r)
	require.Equal(t, code, r.Code(), "%s", r)
	return r.Problem()
}

// Decode requires a 2xx reply, and returns its JSON body.
func Decode[T any](t testing.TB, r *Reply) T {
	t.Helper()
	value, err := decode[T](r)
	require.NoError(t, err)
	return value
}

func decode[T any](r *Reply) (value T, err error) {
	if r.Status/100 != 2 {
		return value, fmt.Errorf("unexpected reply: %s", r)
	}
	if err := json.Unmarshal(r.Body, &value); err != nil {
		return value, fmt.Errorf("%w in %s", err, r)
	}
	return value, nil
}

// Await reads a path, with a token or "", until check accepts its JSON body.
func Await[T any](t testing.TB, c *Cluster, path, bearer string, check func(T) bool) (value T) {
	t.Helper()
	WaitFor(t, path, func(ctx context.Context) error {
		reply, err := c.Try(ctx, Request{Method: http.MethodGet, Path: path, Token: bearer})
		if reply != nil {
			require.NoError(t, err)
			value, err = decode[T](reply)
		}
		if err == nil && !check(value) {
			return fmt.Errorf("not yet as expected: %s", reply)
		}
		return err
	})
	return value
}

// List returns all pages of a list.
func List[T any](t testing.TB, c *Cluster, path, bearer string) []T {
	t.Helper()
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	var all []T
	for cursor := ""; ; {
		page := Decode[sale.Page[T]](t, c.Do(t, Request{Method: http.MethodGet, Path: path + separator + "limit=1000" + cursor, Token: bearer}))
		all = append(all, page.Data...)
		if page.Next == nil || len(page.Data) == 0 {
			return all
		}
		cursor = "&cursor=" + *page.Next
	}
}
