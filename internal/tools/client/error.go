package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"flashsale/internal/core/sale"
)

const maxProblemBytes = 1 << 20

// Error is a reply other than a 2xx. sale.CodeOf reads its code, which is empty
// if the reply was no problem document.
type Error struct {
	Status int       `json:"-"`
	Code   sale.Code `json:"code"`
	Detail string    `json:"detail"`
	// Errors are the bad cells of an import.
	Errors []sale.BadCell `json:"errors"`
}

func (e *Error) Error() string {
	if e.Code == "" {
		return fmt.Sprintf("HTTP %d %s, from something that is not flashsale", e.Status, http.StatusText(e.Status))
	}
	return fmt.Sprintf("%s (%s)", e.Detail, e.Code)
}

func (e *Error) Unwrap() error { return &sale.Error{Code: e.Code, Detail: e.Detail} }

func readProblem(status int, body io.Reader) error {
	problem := &Error{Status: status}
	if json.NewDecoder(io.LimitReader(body, maxProblemBytes)).Decode(problem) != nil {
		return &Error{Status: status}
	}
	return problem
}

// ErrNoAnswer marks a call that got no whole reply. It may have taken effect.
var ErrNoAnswer = errors.New("no answer")

func (c *Client) noAnswer(cause error) error {
	if withURL, ok := errors.AsType[*url.Error](cause); ok {
		cause = withURL.Err
	}
	return fmt.Errorf("%w from %s: %w", ErrNoAnswer, c.url, cause)
}
