package connect

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachSSLModeChecksWhatItPromises(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	signer, stranger := x509.NewCertPool(), x509.NewCertPool()
	signer.AddCert(server.Certificate())

	for _, test := range []struct {
		host, options string
		roots         *x509.CertPool
		connects      bool
	}{
		{"localhost", "ssl-mode=REQUIRED", nil, true},
		{"localhost", "ssl-mode=required", stranger, false},
		{"localhost", "tls=skip-verify", stranger, true},
		{"localhost", "ssl-mode=VERIFY_CA", signer, true},
		{"localhost", "ssl-mode=VERIFY_CA", nil, false},
		{"localhost", "ssl-mode=VERIFY_IDENTITY", signer, false}, // The certificate lacks that name.
		{"127.0.0.1", "ssl-mode=VERIFY_IDENTITY", signer, true},
		{"127.0.0.1", "tls=true", stranger, false},
	} {
		config, err := mysqlConfig("mysql://u:p@"+test.host+"/shop?"+test.options, &tls.Config{RootCAs: test.roots})
		require.NoError(t, err)
		assert.Empty(t, config.Params, test)
		assert.False(t, config.AllowFallbackToPlaintext, test)
		conn, err := tls.Dial("tcp", server.Listener.Addr().String(), config.TLS)
		if assert.Equal(t, test.connects, err == nil, "%v: %v", test, err) && err == nil {
			require.NoError(t, conn.Close())
		}
	}
}

func TestAClientCertificateNeedsItsKey(t *testing.T) {
	require.NoError(t, Identify(&tls.Config{}, "", ""))
	require.ErrorContains(t, Identify(&tls.Config{}, "client.pem", ""), "go together")
	require.ErrorContains(t, Identify(&tls.Config{}, "missing.pem", "missing.key"), "missing.pem")
}
