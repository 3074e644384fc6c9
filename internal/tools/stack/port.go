package stack

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"syscall"

	"flashsale/internal/tools/stack/servers"
)

// FreePort returns a loopback port that nothing listens on, and that no other
// call is given while this process lives. It is below the range of outgoing
// connections, one of which could otherwise take it while its server restarts.
func FreePort() int {
	const first, end = 10000, 32768
	for {
		port := first + rand.IntN(end-first)
		if !errors.Is(reserve(port), syscall.EADDRINUSE) && !errors.Is(checkPort(port), syscall.EADDRINUSE) {
			return port
		}
	}
}

// reservations keeps their sockets from the garbage collector.
var reservations sync.Map

// reserve holds the UDP port of the same number. Other clusters on this machine
// then leave the TCP port alone, also while its server is starting or down.
func reserve(port int) error {
	socket, err := net.ListenPacket("udp", servers.Addr(port))
	if err == nil {
		reservations.Store(port, socket)
	}
	return err
}

func checkPort(port int) error {
	listener, err := net.Listen("tcp", servers.Addr(port))
	if err != nil {
		return err
	}
	return listener.Close()
}

func checkFrontPort(port int) error {
	err := checkPort(port)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("port %d is already in use; choose another with --port", port)
	case err != nil:
		return fmt.Errorf("port %d cannot be used: %w", port, err)
	}
	return nil
}
