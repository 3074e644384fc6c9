package httpapi

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPiecesJoinToOneBodyInEitherEncoding(t *testing.T) {
	// The first is copied, the second only as gzip, and the last never.
	for _, words := range []int{200, 2000, 400_000} {
		requireJoined(t, NewPiece([]byte(strings.Repeat("特卖 ", words))), NewPiece([]byte(",")))
	}
	long := NewPiece([]byte(strings.Repeat("特卖 ", 2000)))
	for _, size := range []int{minDeflatedBytes - 1, minDeflatedBytes} {
		requireJoined(t, long, NewPiece([]byte(strings.Repeat(",", size))))
	}
}

func requireJoined(t *testing.T, long, comma *Piece) {
	want := strings.Repeat(string(long.Text)+string(comma.Text), 2)
	app := fiber.New()
	app.Get("/", func(c *fiber.Ctx) error { return SendPieces(c, []*Piece{long, comma, NewPiece(nil), long, comma}) })
	for accepted, encoding := range map[string]string{
		"": "", "identity": "", "br": "", "gzip;q=0, identity": "", "gzip": "gzip", "br,gzip": "gzip", "gzip, deflate, br, zstd": "gzip",
	} {
		get := httptest.NewRequest(http.MethodGet, "/", nil)
		get.Header.Set("Accept-Encoding", accepted)
		reply, err := app.Test(get, -1)
		require.NoError(t, err)
		require.Equal(t, encoding, reply.Header.Get("Content-Encoding"), accepted)
		assert.Equal(t, "Accept-Encoding", reply.Header.Get("Vary"))
		var body io.Reader = reply.Body
		if encoding != "" {
			assert.Less(t, reply.ContentLength, int64(len(want)/10))
			unzipped, err := gzip.NewReader(body)
			require.NoError(t, err)
			unzipped.Multistream(false) // Browsers read only a file's first member.
			body = unzipped
		}
		got, err := io.ReadAll(body)
		require.NoError(t, err, accepted)
		assert.True(t, want == string(got), accepted)
		require.NoError(t, reply.Body.Close())
	}
}
