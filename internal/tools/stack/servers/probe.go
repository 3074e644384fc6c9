package servers

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/go-resty/resty/v2"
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

var probeClient = resty.New().RemoveProxy().SetCloseConnection(true).SetResponseBodyLimit(1 << 20)

// ProbeHTTP returns nil if the URL answers with that status.
func ProbeHTTP(ctx context.Context, url string, status int) error {
	reply, err := probeClient.R().SetContext(ctx).Get(url)
	if err != nil || reply.StatusCode() == status {
		return err
	}
	return fmt.Errorf("%s answered %d %.*s", url, reply.StatusCode(), maxProbeReplyBytes, strings.Join(strings.Fields(reply.String()), " "))
}
