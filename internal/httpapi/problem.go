package httpapi

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"flashsale/internal/core/sale"
)

// Problem is an RFC 9457 problem document.
type Problem struct {
	Type      string         `json:"type"`
	Title     string         `json:"title"`
	Status    int            `json:"status"`
	Code      sale.Code      `json:"code"`
	Detail    string         `json:"detail"`
	State     sale.State     `json:"state,omitempty"`
	Reason    sale.Exclusion `json:"reason,omitempty"`
	OrderID   string         `json:"order_id,omitempty"`
	EntryID   sale.EntryID   `json:"entry_id,omitempty"`
	Remaining *int64         `json:"remaining,omitempty"`
	Errors    []sale.BadCell `json:"errors,omitempty"`
	Warnings  []sale.Warning `json:"warnings,omitempty"`
}

// NewProblem returns the document for a refusal.
func NewProblem(code sale.Code, detail string) Problem {
	status := statusOf(code)
	return Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

// Rendered is a problem encoded once, to be sent many times.
type Rendered struct {
	Code   sale.Code
	status int
	body   []byte
}

// Render encodes the problem.
func (p Problem) Render() *Rendered {
	body, _ := json.Marshal(p) // Strings and numbers always encode.
	return &Rendered{Code: p.Code, status: p.Status, body: body}
}

// Send makes the problem the reply.
func (r *Rendered) Send(c *fiber.Ctx) error {
	r.Fill(c.Response())
	return nil
}

// Fill is Send for a request that has not been routed.
func (r *Rendered) Fill(response *fasthttp.Response) {
	response.SetStatusCode(r.status)
	response.Header.SetContentType("application/problem+json")
	response.Header.SetCanonical(cacheControl, noStore)
	switch r.status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		if len(response.Header.Peek(fiber.HeaderRetryAfter)) == 0 {
			response.Header.Set(fiber.HeaderRetryAfter, "1")
		}
	case http.StatusUnauthorized:
		response.Header.Set(fiber.HeaderWWWAuthenticate, "Bearer")
	}
	response.SetBodyRaw(r.body)
}

var cacheControl, noStore, oneSecond = []byte(fiber.HeaderCacheControl), []byte("no-store"), []byte("public, max-age=1")

// CacheForASecond lets any cache keep the reply that long.
func CacheForASecond(c *fiber.Ctx) { c.Response().Header.SetCanonical(cacheControl, oneSecond) }

// NoStore forbids caching the reply.
func NoStore(c *fiber.Ctx) { c.Response().Header.SetCanonical(cacheControl, noStore) }

func statusOf(code sale.Code) int {
	switch code {
	case sale.CodeInvalid:
		return http.StatusBadRequest
	case sale.CodeUnauthorized:
		return http.StatusUnauthorized
	case sale.CodeForbidden, sale.CodeNotEligible, sale.CodeWrongCode, sale.CodeCaptchaFailed:
		return http.StatusForbidden
	case sale.CodeNotFound:
		return http.StatusNotFound
	case sale.CodeMethodNotAllowed:
		return http.StatusMethodNotAllowed
	case sale.CodePreconditionFailed:
		return http.StatusPreconditionFailed
	case sale.CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case sale.CodeRateLimited:
		return http.StatusTooManyRequests
	case sale.CodeInternal:
		return http.StatusInternalServerError
	case sale.CodeUnavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusConflict
	}
}

// problemFor turns a handler's error into a document. An error that is not a
// refusal comes from a server behind us, so the caller is asked to try again
// and the cause goes to the log only.
func problemFor(c *fiber.Ctx, err error, log *slog.Logger) Problem {
	if refusal, ok := errors.AsType[*sale.Error](err); ok && refusal.OrderID != "" {
		problem := NewProblem(refusal.Code, err.Error())
		problem.OrderID = refusal.OrderID
		return problem
	}
	if code := sale.CodeOf(err); code != "" {
		problem := NewProblem(code, err.Error())
		if input, ok := errors.AsType[*sale.InputError](err); ok {
			problem.Errors, problem.Warnings = input.Cells, input.Warnings
		}
		return problem
	}
	if httpErr, ok := errors.AsType[*fiber.Error](err); ok {
		// Fiber's own texts echo the request, which may hold a claim code.
		switch httpErr.Code {
		case http.StatusNotFound:
			return NewProblem(sale.CodeNotFound, "no such route")
		case http.StatusMethodNotAllowed:
			return NewProblem(sale.CodeMethodNotAllowed, "this route does not take that method")
		case http.StatusRequestEntityTooLarge, http.StatusRequestHeaderFieldsTooLarge:
			return NewProblem(sale.CodeTooLarge, "the request is larger than this route allows")
		case http.StatusRequestTimeout: // A payment provider would take a 400 as final.
			return NewProblem(sale.CodeUnavailable, "the request did not arrive whole in time; try again")
		default:
			return NewProblem(sale.CodeInvalid, "request: could not be read as HTTP")
		}
	}
	log.Warn("request failed", "method", c.Method(), "route", c.Route().Path, "error", err)
	return NewProblem(sale.CodeUnavailable, "a server that this request needs is not answering; try again")
}
