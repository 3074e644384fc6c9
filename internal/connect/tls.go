// Package connect turns connection strings into clients of Redis and MySQL,
// tuned to fail and recover quickly. Nothing here dials until it is used, and no
// error repeats a connection string, which may hold a password.
package connect

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// TLS returns settings that trust the authorities in a PEM file, or the
// system's if caFile is "". Whether a link uses TLS is up to its URL.
func TLS(caFile string) (*tls.Config, error) {
	config := cloneTLS(nil)
	if caFile == "" {
		return config, nil
	}
	pem, err := os.ReadFile(caFile) //nolint:gosec // The operator names the file.
	if err != nil {
		return nil, fmt.Errorf("--tls-ca-file: %w", err)
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("--tls-ca-file: %s holds no PEM certificate", caFile)
	}
	return config, nil
}

// Identify makes config show a client certificate to the servers that ask for
// one. With both files "" it does nothing.
func Identify(config *tls.Config, certFile, keyFile string) error {
	if certFile == "" && keyFile == "" {
		return nil
	}
	if certFile == "" || keyFile == "" {
		return errors.New("--tls-cert-file and --tls-key-file go together")
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return fmt.Errorf("--tls-cert-file and --tls-key-file: %w", err)
	}
	config.Certificates = []tls.Certificate{certificate}
	return nil
}

func cloneTLS(config *tls.Config) *tls.Config {
	if config == nil {
		return &tls.Config{MinVersion: tls.VersionTLS12}
	}
	return config.Clone()
}
