package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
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
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/supervisor"
)

// cluster is the system under test, with a client of each part that is asked.
type cluster struct {
	info    stack.Info
	dir     string
	program string
	// scratch holds all that this program starts.
	scratch string
	expires time.Time
	// guests are the nodes that were started beside the cluster's own.
	guests []stack.Process
	// profilePrefix, while set, has meter save profiles under that path.
	profilePrefix string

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

// openCluster joins the cluster that runs in dir or, without one, starts its own with more flags in env.
func (s *suite) openCluster(ctx context.Context, binary, dir string, env ...string) (c *cluster, err error) {
	c = &cluster{expires: time.Now().Add(24 * time.Hour)}
	program, programErr := filepath.Abs(binary)
	// Not in the system's temporary folder, which may be memory and make syncs free.
	parent, parentErr := filepath.Abs(filepath.Dir(s.Binary))
	if err := errors.Join(programErr, parentErr); err != nil {
		return nil, err
	}
	if c.scratch, err = os.MkdirTemp(parent, "bench-"); err != nil {
		return nil, fmt.Errorf("%w; run 'make bench' in the repository's root", err)
	}
	if c.program, c.dir = program, cmp.Or(dir, filepath.Join(c.scratch, "cluster")); dir == "" {
		err = c.start(ctx, env)
	}
	if err == nil {
		c.info, err = stack.ReadInfo(c.dir)
	}
	if err == nil {
		err = c.connect()
	}
	if err == nil {
		s.machine, err = c.describeMachine(ctx)
	}
	if err != nil {
		c.close(ctx.Err() == nil && dir == "")
		return nil, err
	}
	return c, nil
}

// start uses the program's own `up`, as the servers' settings belong to a build too.
// Flags go by the environment, where a build ignores those that it does not have.
func (c *cluster) start(ctx context.Context, env []string) error {
	_, err := c.spawn(ctx, "up", func(servers.Host) (supervisor.Spec, error) {
		return supervisor.Spec{
			Name: "up",
			Command: func(func(*exec.Cmd) error) (*exec.Cmd, error) {
				command := exec.Command(c.program, "up", "--dir", c.dir, "--port", "0", "--nodes", "3", "--profile")
				command.Env = slices.Concat(stack.CleanEnv(), []string{"FLASHSALE_ANSWER_AFTER=redis"}, env)
				return command, nil
			},
			Ready: func(context.Context) error {
				_, err := stack.ReadInfo(c.dir)
				return err
			},
		}, nil
	})
	return err
}

func (c *cluster) connect() (err error) {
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
	return nil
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
