package main

import (
	"errors"
	"net/http"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/httpapi"
	"flashsale/internal/tools/client"
)

// The exit codes, as docs/commands.md lists them. Any other failure is 1, and a
// command line that cannot be parsed is 80.
const (
	exitInvalid      = 2
	exitNotFound     = 3
	exitConflict     = 4
	exitUnauthorized = 5
	exitUnavailable  = 6
	exitAuditFailed  = 7
)

// exitError is a failure with its own exit code.
type exitError struct {
	cause error
	code  int
}

// Error is cleaned, as it may quote a file or a server.
func (e exitError) Error() string { return terminal.Clean(e.cause.Error()) }
func (e exitError) ExitCode() int { return e.code }

// withExitCode gives an error the exit code of its kind, if it has one.
func withExitCode(err error) error {
	if errors.Is(err, errNoCluster) || errors.Is(err, client.ErrNoAnswer) {
		return exitError{err, exitUnavailable}
	}
	if _, answered := errors.AsType[*client.Error](err); answered && sale.CodeOf(err) == "" {
		return exitError{err, exitUnavailable}
	}
	if sale.CodeOf(err) == "" {
		return err
	}
	switch httpapi.NewProblem(sale.CodeOf(err), "").Status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		return exitError{err, exitInvalid}
	case http.StatusNotFound:
		return exitError{err, exitNotFound}
	case http.StatusConflict, http.StatusPreconditionFailed:
		return exitError{err, exitConflict}
	case http.StatusUnauthorized, http.StatusForbidden:
		return exitError{err, exitUnauthorized}
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return exitError{err, exitUnavailable}
	default:
		return err
	}
}
