package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"flashsale/internal/core/sale"
)

const (
	requestTimeout = 10 * time.Second
	maxReplyBytes  = 8 << 20
)

// Client sends requests to one server over kept-alive connections.
type Client struct {
	base string
	host *fasthttp.HostClient
	// retryPause and finalAfter pace the resolving of unknown outcomes.
	retryPause time.Duration
	finalAfter time.Duration
}

// NewClient returns a client that opens at most that many connections.
func NewClient(baseURL string, connections int) (*Client, error) {
	base, ok := sale.ParseWebURL(baseURL)
	if !ok {
		return nil, errors.New("the shop's URL must look like http://HOST:PORT")
	}
	secure := base.Scheme == "https"
	return &Client{
		base: strings.TrimRight(baseURL, "/"),
		host: &fasthttp.HostClient{
			Addr:                     fasthttp.AddMissingPort(base.Host, secure),
			IsTLS:                    secure,
			DialDualStack:            true,
			MaxConns:                 connections,
			MaxConnWaitTimeout:       requestTimeout,
			MaxResponseBodySize:      maxReplyBytes,
			ReadTimeout:              requestTimeout,
			WriteTimeout:             requestTimeout,
			DisablePathNormalizing:   true,
			NoDefaultUserAgentHeader: true,
			// A silent resend would turn a win into already_claimed.
			MaxIdemponentCallAttempts: 1,
		},
		retryPause: time.Second,
		finalAfter: 5 * time.Second,
	}, nil
}

// Close drops the connections.
func (c *Client) Close() { c.host.CloseIdleConnections() }

// Request is one call. All but Method and Path are optional.
type Request struct {
	Method string
	Path   string
	Token  string
	Header map[string]string
	// JSON is the body.
	JSON []byte
}

// Reply is the server's answer.
type Reply struct {
	Status int
	Body   []byte
}

// Do sends the request once.
func (c *Client) Do(r Request) (Reply, error) {
	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)

	request.Header.SetMethod(r.Method)
	request.SetRequestURI(c.base + r.Path)
	if r.Token != "" {
		request.Header.Set(fasthttp.HeaderAuthorization, "Bearer "+r.Token)
	}
	for name, value := range r.Header {
		request.Header.Set(name, value)
	}
	if r.JSON != nil {
		request.Header.SetContentType("application/json")
		request.SetBodyRaw(r.JSON)
	}
	if err := c.host.Do(request, response); err != nil {
		return Reply{}, fmt.Errorf("no answer from %s: %w", c.host.Addr, err)
	}
	return Reply{Status: response.StatusCode(), Body: bytes.Clone(response.Body())}, nil
}

// Activity reads an activity as a shopper does. A refusal is a sale.Error.
func (c *Client) Activity(id string) (sale.ShopActivity, error) {
	return get[sale.ShopActivity](c, activityPath(id), "")
}

func activityPath(id string) string { return "/api/v1/activities/" + url.PathEscape(id) }

func get[T any](c *Client, path, token string) (value T, err error) {
	reply, err := c.Do(Request{Method: http.MethodGet, Path: path, Token: token})
	if err != nil {
		return value, err
	}
	if reply.Status != http.StatusOK {
		refusal := reply.read()
		return value, sale.Errorf(refusal.Code, "%s", refusal.Detail)
	}
	if err := json.Unmarshal(reply.Body, &value); err != nil {
		return value, fmt.Errorf("read %s: %w", path, err)
	}
	return value, nil
}

// answer holds the fields of a win and of a problem document.
type answer struct {
	OrderID sale.OrderID `json:"order_id"`
	Code    sale.Code    `json:"code"`
	Detail  string       `json:"detail"`
}

func (r Reply) read() answer {
	var a answer
	if err := json.Unmarshal(r.Body, &a); err != nil || a.Code == "" && a.OrderID == 0 {
		return answer{Code: sale.Code(fmt.Sprintf("http_%d", r.Status)), Detail: fmt.Sprintf("unexpected reply with status %d", r.Status)}
	}
	return a
}

// Code returns the code of a refusal.
func (r Reply) Code() sale.Code { return r.read().Code }
