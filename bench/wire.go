package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"flashsale/internal/tools/load"
)

const (
	maxTries      = 10
	maxReplyBytes = mebibyte
)

// appendRequest spells a request as it goes over the wire.
func appendRequest(text []byte, r load.Request) []byte {
	add := func(parts ...string) {
		for _, part := range parts {
			text = append(text, part...)
		}
	}
	add(r.Method, " ", r.Path, " HTTP/1.1\r\nHost: bench\r\nContent-Length: ", strconv.Itoa(len(r.JSON)), "\r\n")
	if r.Token != "" {
		add(bearer, r.Token, "\r\n")
	}
	for name, value := range r.Header {
		add(name, ": ", value, "\r\n")
	}
	add("\r\n")
	return append(text, r.JSON...)
}

// wire is one kept connection. It costs less than a load.Client, as it has no
// pool and no timers, and reuses its buffers. Only its context bounds a wait.
type wire struct {
	addr    string
	conn    net.Conn
	unwatch func() bool
	reader  bufio.Reader
	request []byte
	reply   fasthttp.Response
}

// ask tries again after a 5xx, as the API tells clients to. The reply's body is good until the next call.
func (w *wire) ask(ctx context.Context, r load.Request) (load.Reply, error) {
	w.request = appendRequest(w.request[:0], r)
	for try := 1; ; try++ {
		if err := w.exchange(ctx); err != nil {
			return load.Reply{}, fmt.Errorf("%s %s: %w", r.Method, r.Path, err)
		}
		status := w.reply.StatusCode()
		if status < http.StatusInternalServerError || try == maxTries || !load.WaitUntil(ctx, time.Now().Add(time.Second)) {
			return load.Reply{Status: status, Body: w.reply.Body()}, nil
		}
	}
}

func (w *wire) exchange(ctx context.Context) error {
	if w.conn == nil {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", w.addr)
		if err != nil {
			return err
		}
		w.conn, w.unwatch = conn, context.AfterFunc(ctx, func() { _ = conn.Close() })
		w.reader.Reset(conn)
	}
	_, err := w.conn.Write(w.request)
	if err == nil {
		err = w.reply.ReadLimitBody(&w.reader, maxReplyBytes)
	}
	if err != nil || w.reply.ConnectionClose() {
		w.close()
	}
	return err
}

func (w *wire) close() {
	if w.conn != nil {
		w.unwatch()
		_ = w.conn.Close()
		w.conn = nil
	}
}
