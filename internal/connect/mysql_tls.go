package connect

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// secureMySQL gives a connection the TLS that its URL asks for, with the
// operator's authorities and client certificate, which are in own.
func secureMySQL(config *mysql.Config, own *tls.Config) error {
	mode, err := takeSSLMode(config)
	if err != nil {
		return err
	}
	switch mode {
	case "DISABLED":
		return nil
	case "PREFERRED":
		config.AllowFallbackToPlaintext, own.InsecureSkipVerify = true, true
	case "REQUIRED":
		own.InsecureSkipVerify = true
		if own.RootCAs != nil && config.TLSConfig == "" { // As MySQL's own client does when given an authority.
			own.VerifyConnection = verifyChain(own.RootCAs)
		}
	case "VERIFY_CA":
		own.InsecureSkipVerify, own.VerifyConnection = true, verifyChain(own.RootCAs)
	case "VERIFY_IDENTITY":
	default:
		return errors.New("ssl-mode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
	}
	own.ServerName, _, _ = net.SplitHostPort(config.Addr)
	config.TLS = own
	return nil
}

// sslModeOf translates the driver's own option, tls.
var sslModeOf = map[string]string{
	"": "DISABLED", "false": "DISABLED", "preferred": "PREFERRED", "skip-verify": "REQUIRED", "true": "VERIFY_IDENTITY",
}

// takeSSLMode removes ssl-mode from the options. The driver would send it, and
// other clients' words for TLS, as a session variable after a login in the clear.
func takeSSLMode(config *mysql.Config) (string, error) {
	mode, given := config.Params["ssl-mode"]
	delete(config.Params, "ssl-mode")
	for name := range config.Params {
		if strings.Contains(strings.ToLower(name), "ssl") {
			return "", fmt.Errorf("the option %s is not known; for TLS use ssl-mode, with --tls-ca-file, --tls-cert-file and --tls-key-file", name)
		}
	}
	switch {
	case !given:
		return sslModeOf[config.TLSConfig], nil
	case config.TLSConfig != "":
		return "", errors.New("give either ssl-mode or tls")
	default:
		return strings.ToUpper(mode), nil
	}
}

// verifyChain checks who signed a certificate, but not the name in it.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}
