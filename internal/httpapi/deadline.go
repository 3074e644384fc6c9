package httpapi

import (
	"errors"
	"net"
	"os"
	"time"
)

// lazyConn spares the runtime's timers the three deadlines that the server sets
// for each request. A deadline that moves later is only noted, and is armed once
// the earlier one has passed. Only the connection's own goroutine may use it,
// except to close it.
type lazyConn struct {
	net.Conn
	read, write lazyDeadline
}

type lazyDeadline struct {
	wanted, armed time.Time
}

// do repeats a transfer that a deadline cut short which is no longer wanted.
func (d *lazyDeadline) do(arm func(time.Time) error, transfer func() error) error {
	for due := !d.wanted.IsZero() && (d.armed.IsZero() || d.wanted.Before(d.armed)); ; due = true {
		if due {
			if err := arm(d.wanted); err != nil {
				return err
			}
			d.armed = d.wanted
		}
		if err := transfer(); err == nil || !errors.Is(err, os.ErrDeadlineExceeded) || d.armed.Equal(d.wanted) {
			return err
		}
	}
}

func (c *lazyConn) Read(buffer []byte) (n int, err error) {
	err = c.read.do(c.Conn.SetReadDeadline, func() (err error) {
		n, err = c.Conn.Read(buffer)
		return err
	})
	return n, err
}

func (c *lazyConn) Write(data []byte) (written int, err error) {
	err = c.write.do(c.Conn.SetWriteDeadline, func() error {
		n, err := c.Conn.Write(data[written:])
		written += n
		return err
	})
	return written, err
}

func (c *lazyConn) SetReadDeadline(t time.Time) error {
	c.read.wanted = t
	return nil
}

func (c *lazyConn) SetWriteDeadline(t time.Time) error {
	c.write.wanted = t
	return nil
}

func (c *lazyConn) SetDeadline(t time.Time) error {
	c.read.wanted, c.write.wanted = t, t
	return nil
}
