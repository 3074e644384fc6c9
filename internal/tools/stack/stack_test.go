package stack

import (
	"fmt"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack/servers"
)

func TestAPortThatIsTakenDuringTheStartIsNamed(t *testing.T) {
	port, one := FreePort(), Service{Count: 1}
	stranger := &http.Server{Handler: http.NotFoundHandler()} // The very answer that shows nginx to be up.
	defer stranger.Close()
	running, err := Start(t.Context(), Config{
		Dir: t.TempDir(), Port: port, Only: []string{Nginx}, Node: one, CouponSync: one, OrderService: one,
		Starting: func() {
			listener, err := net.Listen("tcp", servers.Addr(port))
			require.NoError(t, err)
			go func() { _ = stranger.Serve(listener) }()
		},
	})
	if err == nil {
		running.Close()
	}
	require.ErrorContains(t, err, fmt.Sprintf("port %d is already in use", port))
}
