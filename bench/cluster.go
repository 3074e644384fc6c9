package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"github.com/redis/go-redis/v9"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"flashsale/internal/connect"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/token"
	"flashsale/internal/tools/client"
	"flashsale/internal/tools/load"
	"flashsale/internal/tools/stack"
)

// cluster is the system under test, with a client of each part that is asked.
type cluster struct {
	info    stack.Info
	dir     string
	machine string
	// scratch holds all that this program starts.
	scratch string
	expires time.Time

	admin *client.Client
	shop  *load.Client
	nodes []*load.Client
	db    *sql.DB
	redis *redis.Client
	gates *gate.Gates
	// notices signs as the shop does.
	notices *standardwebhooks.Webhook

	closers []func()
}

// openCluster joins the cluster that runs in dir or, without one, starts its own.
func openCluster(ctx context.Context, binary, dir string) (c *cluster, err error) {
	c = &cluster{expires: time.Now().Add(24 * time.Hour)}
	// Not in the system's temporary folder, which may be memory and make syncs free.
	if c.scratch, err = os.MkdirTemp(filepath.Dir(binary), "bench-"); err != nil {
		return nil, fmt.Errorf("%w; run 'make bench' in the repository's root", err)
	}
	if c.dir = cmp.Or(dir, filepath.Join(c.scratch, "cluster")); dir != "" {
		c.info, err = stack.ReadInfo(dir)
	} else {
		err = c.start(ctx, binary)
	}
	if err == nil {
		err = c.connect(ctx)
	}
	if err != nil {
		c.close(ctx.Err() == nil && dir == "")
		return nil, err
	}
	return c, nil
}

func (c *cluster) start(ctx context.Context, binary string) error {
	binary, err := filepath.Abs(binary)
	if err != nil {
		return err
	}
	running, err := stack.Start(ctx, stack.Config{
		Dir: c.dir, Binary: binary, Profile: true, Report: os.Stderr,
		Node: stack.Service{Count: 3}, CouponSync: stack.Service{Count: 1}, OrderService: stack.Service{Count: 1},
	})
	if err != nil {
		return err
	}
	c.onClose(running.Close)
	c.info = running.Info()
	return nil
}

func (c *cluster) connect(ctx context.Context) (err error) {
	for _, role := range []string{sale.RoleNode, sale.RoleOrderService, stack.Redis, stack.MySQL} {
		if len(c.processes(role)) == 0 {
			return fmt.Errorf("the cluster has no %s of its own", role)
		}
	}
	if c.admin, err = client.New(c.info.URL, c.info.AdminToken); err != nil {
		return err
	}
	if c.notices, err = standardwebhooks.NewWebhook(c.info.PaymentSecret); err != nil {
		return fmt.Errorf("read the payment secret: %w", err)
	}
	if c.shop, err = c.newClient(c.info.URL); err != nil {
		return err
	}
	for _, process := range c.processes(sale.RoleNode) {
		node, err := c.newClient("http://" + process.Addr)
		if err != nil {
			return err
		}
		c.nodes = append(c.nodes, node)
	}
	if c.db, err = connect.MySQL(c.processes(stack.MySQL)[0].URL, nil); err != nil {
		return err
	}
	c.onClose(func() { _ = c.db.Close() })
	options, err := redis.ParseURL(c.processes(stack.Redis)[0].URL)
	if err != nil {
		return errors.New("the cluster's Redis is not a single server")
	}
	c.redis = redis.NewClient(options)
	c.onClose(func() { _ = c.redis.Close() })
	c.gates = gate.New(c.redis)
	c.machine, err = c.describeMachine(ctx)
	return err
}

func (c *cluster) newClient(url string) (*load.Client, error) {
	server, err := load.NewClient(url, connections)
	if err == nil {
		c.onClose(server.Close)
	}
	return server, err
}

func (c *cluster) describeMachine(ctx context.Context) (string, error) {
	var database string
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return "", err
	}
	cpus, cpuErr := proc.CPUInfo()
	memory, memoryErr := proc.Meminfo()
	server := c.redis.InfoMap(ctx, "server")
	if err := errors.Join(cpuErr, memoryErr, server.Err(), c.db.QueryRowContext(ctx, `SELECT VERSION()`).Scan(&database)); err != nil {
		return "", fmt.Errorf("describe the machine: %w", err)
	}
	version, edition, _ := strings.Cut(database, "-")
	product := "MySQL"
	if strings.HasPrefix(edition, "MariaDB") {
		product = "MariaDB"
	}
	return fmt.Sprintf("%d cores (%s) and %.0f GiB, with %s, Redis %s and %s %s", runtime.NumCPU(), cpus[0].ModelName,
		float64(*memory.MemTotalBytes)/(1024*mebibyte), runtime.Version(), server.Item("Server", "redis_version"), product, version), nil
}

func (c *cluster) onClose(closer func()) { c.closers = append(c.closers, closer) }

// close ends all that was started. After a failure, the logs are worth keeping.
func (c *cluster) close(keepLogs bool) {
	for _, closer := range slices.Backward(c.closers) {
		closer()
	}
	if keepLogs {
		_ = os.RemoveAll(filepath.Join(c.scratch, "cluster", "data"))
		fmt.Fprintln(os.Stderr, "The logs are kept under", c.scratch)
		return
	}
	_ = os.RemoveAll(c.scratch)
}

func (c *cluster) processes(role string) []stack.Process {
	return slices.DeleteFunc(slices.Clone(c.info.Processes), func(p stack.Process) bool { return roleOf(p.Name) != role })
}

// nodeURL is the node that gets the load which does not go through nginx.
func (c *cluster) nodeURL() string { return "http://" + c.processes(sale.RoleNode)[0].Addr }

func (c *cluster) orderServiceURL() string {
	return "http://" + c.processes(sale.RoleOrderService)[0].Addr
}

func (c *cluster) sign(shopperID string) string {
	return token.Sign(c.info.JWTSecret, shopperID, c.expires)
}

func (c *cluster) newToken() string { return c.sign("bench:" + rand.Text()) }

// redisFigure reads a number from a section of INFO.
func (c *cluster) redisFigure(ctx context.Context, section, name string) (float64, error) {
	info := c.redis.InfoMap(ctx, section)
	if err := info.Err(); err != nil {
		return 0, fmt.Errorf("ask Redis for %s: %w", name, err)
	}
	return strconv.ParseFloat(info.Item(section, name), 64)
}
