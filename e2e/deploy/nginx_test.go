package deploy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/supervisor"
)

// privatePaths keep nginx out of the system's folders.
const privatePaths = `access_log off; client_body_temp_path body; proxy_temp_path proxy;
fastcgi_temp_path fastcgi; scgi_temp_path scgi; uwsgi_temp_path uwsgi;`

const nginxCommand = `nginx -e stderr -p "$PWD/deploy/nginx/" -c nginx.conf -g 'daemon off; pid nginx.pid; error_log stderr error;'`

func (s *site) startNginx(t *testing.T) {
	t.Helper()
	addr := servers.Addr(stack.FreePort())
	shell(t, s.work, edit(t, snippet(t, "deployment.md", "openssl req"), "DNS:sale.example", "IP:127.0.0.1"))
	https := edit(t, snippet(t, "deployment.md", "ssl_certificate"), "443", addr)
	config := edit(t, readFile(t, s.work, "deploy/nginx/site.conf"), "listen 8080 backlog=4096;", edit(t, https, "/etc/nginx", s.work))
	for n, role := range roles {
		config = edit(t, config, servers.Addr(8081+n), s.addrs[role])
	}
	s.write(t, "deploy/nginx/site.conf", config)
	s.write(t, "deploy/nginx/nginx.conf", fmt.Sprintf("events {}\nhttp {\n%s\ninclude site.conf;\n}\n", privatePaths))

	log, err := os.Create(s.Folder.Log("nginx-" + harness.NewID(t)))
	require.NoError(t, err)
	cmd := exec.Command("sh", "-c", "PATH=$PATH:/usr/sbin exec "+nginxCommand) //nolint:noctx // The cleanup stops it.
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = s.work, log, supervisor.ChildAttributes()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		assert.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
		assert.NoError(t, cmd.Wait(), supervisor.LogTail(log.Name()))
		assert.NoError(t, log.Close())
	})

	trusted := x509.NewCertPool()
	require.True(t, trusted.AppendCertsFromPEM([]byte(readFile(t, s.work, "sale.crt"))))
	s.URL = "https://" + addr
	s.HTTP = &http.Client{Timeout: harness.Patience, Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: trusted, MinVersion: tls.VersionTLS12},
	}}
	harness.WaitFor(t, "nginx", func(ctx context.Context) error {
		_, err := s.Try(ctx, harness.Request{Method: http.MethodGet, Path: "/metrics"})
		return err
	})
}

func TestNginxAcceptsTheComposeConfiguration(t *testing.T) {
	work := t.TempDir()
	shell(t, work, "flashsale deploy-files deploy")
	config := edit(t, readFile(t, "../../deploy/compose/nginx.conf"), "http {", "http {"+privatePaths)
	config = edit(t, config, "listen 8080", "listen "+servers.Addr(stack.FreePort()))
	// Only inside Compose do the services' names resolve, and Debian's nginx is too old to follow them.
	config = regexp.MustCompile(`server [a-z0-9-]+:8080 resolve`).ReplaceAllString(config, "server 127.0.0.1:8080")
	require.NoError(t, os.WriteFile(filepath.Join(work, "deploy/nginx/nginx.conf"), []byte(config), 0o600))
	shell(t, work, nginxCommand+" -t")
}
