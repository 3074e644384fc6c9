package stack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"flashsale/internal/tools/stack/servers"
)

// The names of the servers. Services are named node-1, node-2…, coupon-sync,
// coupon-sync-2… and order-service, order-service-2…
const (
	Nginx     = "nginx"
	Redis     = "redis"
	RabbitMQ  = "rabbitmq"
	ZooKeeper = "zookeeper"
	MySQL     = "mysql"
)

const infoFile = "stack.json"

// Info is the content of stack.json: how to reach a running cluster.
type Info struct {
	URL string `json:"url"`
	Secrets
	Processes []Process `json:"processes"`
}

// Secrets are the credentials of a cluster's API.
type Secrets struct {
	AdminToken    string `json:"admin_token"`
	CheckoutToken string `json:"checkout_token"`
	JWTSecret     string `json:"jwt_secret"`
	PaymentSecret string `json:"payment_secret"`
	// JWTIssuer and JWTAudience are what tokens must carry, if anything.
	JWTIssuer   string `json:"jwt_issuer,omitempty"`
	JWTAudience string `json:"jwt_audience,omitempty"`
}

// Process is one member of a cluster. While it is down, PID is its last one.
type Process struct {
	Name string `json:"name"`
	PID  int    `json:"pid"`
	Addr string `json:"addr"`
	// URL is the connection string of redis, rabbitmq and mysql.
	URL string `json:"url,omitempty"`
	// Auth is the services' USER:PASSWORD for zookeeper.
	Auth string `json:"auth,omitempty"`
	// Pprof is where a service serves Go profiles, if it does.
	Pprof string `json:"pprof,omitempty"`
}

// ReadInfo reads the stack.json of the cluster that runs from dir. Without one,
// the error wraps fs.ErrNotExist.
func ReadInfo(dir string) (Info, error) {
	var info Info
	err := readJSON(filepath.Join(dir, infoFile), &info)
	if errors.Is(err, fs.ErrNotExist) {
		return info, fmt.Errorf("no cluster is running from %s: %w", dir, err)
	}
	return info, err
}

func readJSON[T any](path string, into *T) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, into); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// Process returns the process with that name.
func (i Info) Process(name string) (Process, bool) {
	n := slices.IndexFunc(i.Processes, func(p Process) bool { return p.Name == name })
	if n < 0 {
		return Process{}, false
	}
	return i.Processes[n], true
}

// Probe returns nil if the process does its job now. ctx should have a deadline.
func (p Process) Probe(ctx context.Context) error {
	switch p.Name {
	case Nginx:
		return servers.ProbeNginx(ctx, p.Addr)
	case Redis:
		return servers.ProbeRedis(ctx, p.URL)
	case RabbitMQ:
		return servers.ProbeRabbitMQ(ctx, p.URL)
	case ZooKeeper:
		return servers.ProbeZooKeeper(ctx, p.Addr)
	case MySQL:
		return servers.ProbeMySQL(ctx, p.URL)
	default:
		return servers.ProbeHTTP(ctx, "http://"+p.Addr+"/readyz", http.StatusOK)
	}
}
