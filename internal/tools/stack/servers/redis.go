package servers

import (
	"context"
	"fmt"
	"net/url"
	"os/exec"

	"flashsale/internal/tools/stack/supervisor"
)

// Redis is a Redis server that syncs every write before it answers.
type Redis struct {
	Name     string
	Port     int
	Password string
	// Sentinel makes it a Sentinel instead, set up by Extra.
	Sentinel bool
	// Extra lines of redis.conf override the others.
	Extra []string
}

// URL returns the server's connection string.
func (r Redis) URL() string { return "redis://:" + r.Password + "@" + Addr(r.Port) + "/0" }

// Spec returns how to run the server.
func (r Redis) Spec(host Host) (supervisor.Spec, error) {
	program, err := host.find("redis-server", "redis-server", "valkey-server")
	if err != nil {
		return supervisor.Spec{}, err
	}
	args := []string{host.Folder.Path("run", r.Name, "redis.conf")}
	config := []string{
		"bind 127.0.0.1",
		fmt.Sprint("port ", r.Port),
		"requirepass " + r.Password,
		"dir data/" + r.Name,
	}
	if r.Sentinel {
		args = append(args, "--sentinel")
	} else {
		config = append(config,
			"appendonly yes",
			"appendfsync always",
			// A rewrite of the log takes a core, and the default would start one every few seconds of a rush.
			"auto-aof-rewrite-min-size 512mb",
			`save ""`,
			"maxmemory-policy noeviction",
			// Dropping the holders of a large sale must not stall the others.
			"lazyfree-lazy-user-del yes",
			"lazyfree-lazy-server-del yes",
			"lazyfree-lazy-expire yes",
			"lazyfree-lazy-user-flush yes",
			"latency-tracking no",
		)
	}
	return supervisor.Spec{
		Name: r.Name,
		Command: func(func(*exec.Cmd) error) (*exec.Cmd, error) {
			return host.command(r.Name, program, args...), host.configure(r.Name, map[string]string{"redis.conf": lines(config, r.Extra)})
		},
		Ready: func(ctx context.Context) error { return ProbeRedis(ctx, r.URL()) },
	}, nil
}

// ProbeRedis returns nil if the server takes the URL's password and has loaded its data.
func ProbeRedis(ctx context.Context, rawURL string) error {
	parsed, err := url.Parse(rawURL)
	if err != nil {
		return err
	}
	password, _ := parsed.User.Password()
	return converse(ctx, parsed.Host, "AUTH "+password+"\r\nPING\r\nQUIT\r\n", "+PONG")
}
