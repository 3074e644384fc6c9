package servers

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
)

const maxProbeReplyBytes = 2 << 10

// dial returns a connection whose reads and writes end with ctx's deadline.
func dial(ctx context.Context, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	if deadline, ok := ctx.Deadline(); ok {
		_ = conn.SetDeadline(deadline)
	}
	return conn, nil
}

// converse sends a request that makes the server answer and hang up, and looks
// for want in the answer.
func converse(ctx context.Context, addr, request, want string) error {
	conn, err := dial(ctx, addr)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if _, err := io.WriteString(conn, request); err != nil {
		return err
	}
	answer, err := io.ReadAll(io.LimitReader(conn, maxProbeReplyBytes))
	if strings.Contains(string(answer), want) {
		return nil
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("%s answered %q", addr, answer)
}

var probeClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// ProbeHTTP returns nil if the URL answers with that status.
func ProbeHTTP(ctx context.Context, url string, status int) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := probeClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != status {
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxProbeReplyBytes))
		return fmt.Errorf("%s answered %d %s", url, response.StatusCode, strings.Join(strings.Fields(string(body)), " "))
	}
	return nil
}
