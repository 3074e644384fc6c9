package sale

import (
	"errors"
	"fmt"
)

// Code is the stable name of a refusal, as clients see it.
type Code string

// The refusals of the API.
const (
	CodeInvalid            Code = "invalid"
	CodeUnauthorized       Code = "unauthorized"
	CodeForbidden          Code = "forbidden"
	CodeNotFound           Code = "not_found"
	CodeMethodNotAllowed   Code = "method_not_allowed"
	CodeTooLarge           Code = "too_large"
	CodeRateLimited        Code = "rate_limited"
	CodeUnavailable        Code = "unavailable"
	CodeInternal           Code = "internal"
	CodeConflict           Code = "conflict"
	CodePreconditionFailed Code = "precondition_failed"
	CodeStockBelowTaken    Code = "stock_below_taken"
	CodeSoldOut            Code = "sold_out"
	CodeInsufficientStock  Code = "insufficient_stock"
	CodeAlreadyClaimed     Code = "already_claimed"
	CodeLimitReached       Code = "limit_reached"
	CodeAlreadyEntered     Code = "already_entered"
	CodeEntriesClosed      Code = "entries_closed"
	CodeInStock            Code = "in_stock"
	CodeNotEligible        Code = "not_eligible"
	CodePriceChanged       Code = "price_changed"
	CodeNotStarted         Code = "not_started"
	CodeEnded              Code = "ended"
	CodePaused             Code = "paused"
	CodeWrongCode          Code = "wrong_code"
	CodeCaptchaFailed      Code = "captcha_failed"
	CodeOrderQueued        Code = "order_queued"
	CodeAlreadyRedeemed    Code = "already_redeemed"
	CodeCouponExpired      Code = "coupon_expired"
	CodeCouponVoid         Code = "coupon_void"
	CodeBelowMinSpend      Code = "below_min_spend"
	CodeWrongShopper       Code = "wrong_shopper"
)

// Error is a refusal whose detail is safe to show to the caller.
type Error struct {
	Code   Code
	Detail string
	// OrderID names the order that stands in the way, if one does.
	OrderID string
}

func (e *Error) Error() string { return e.Detail }

// Errorf returns a refusal with a formatted detail.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// FieldError is an invalid value. Field is a JSON path such as items[2].stock.
type FieldError struct {
	Field string
	Cause string
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Cause }

// Invalid returns a FieldError with a formatted cause.
func Invalid(field, format string, args ...any) error {
	return &FieldError{Field: field, Cause: fmt.Sprintf(format, args...)}
}

// InputError is an invalid refusal with several causes.
type InputError struct {
	Detail   string
	Cells    []BadCell
	Warnings []Warning
}

func (e *InputError) Error() string { return e.Detail }
func (e *InputError) Unwrap() error { return &Error{Code: CodeInvalid, Detail: e.Detail} }

// BadCell is a cell of an imported table that was refused.
type BadCell struct {
	Sheet  string `json:"sheet,omitempty"`
	Row    int    `json:"row"`
	Column string `json:"column"`
	// Detail has the place in words, the cell's text and the cause.
	Detail string `json:"detail"`
}

// CodeOf returns the code of a refusal, or "" for any other error.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	if _, ok := errors.AsType[*FieldError](err); ok {
		return CodeInvalid
	}
	return ""
}
