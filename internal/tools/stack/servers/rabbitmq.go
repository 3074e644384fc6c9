package servers

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"strconv"

	amqp "github.com/rabbitmq/amqp091-go"

	"flashsale/internal/tools/stack/supervisor"
)

// PortMapper is Erlang's epmd. Left to itself, RabbitMQ starts one that outlives it.
type PortMapper struct {
	Name string
	Port int
}

// Spec returns how to run the port mapper.
func (p PortMapper) Spec(host Host) (supervisor.Spec, error) {
	program, err := host.find("rabbitmq-server", "epmd")
	if err != nil {
		return supervisor.Spec{}, err
	}
	return supervisor.Spec{
		Name: p.Name,
		Command: func(func(*exec.Cmd) error) (*exec.Cmd, error) {
			return host.command(p.Name, program, "-address", "127.0.0.1", "-port", strconv.Itoa(p.Port)), nil
		},
		Ready: func(ctx context.Context) error {
			conn, err := dial(ctx, Addr(p.Port))
			if err != nil {
				return err
			}
			return conn.Close()
		},
	}, nil
}

// RabbitMQ is a broker with one user, flashsale. It needs a running PortMapper.
type RabbitMQ struct {
	Name                          string
	Port, ClusterPort, MapperPort int
	Password                      string
	// Cookie is the secret that the members of a cluster and their tools share.
	Cookie string
	// Extra lines of rabbitmq.conf.
	Extra []string
}

// URL returns the broker's connection string.
func (r RabbitMQ) URL() string { return "amqp://flashsale:" + r.Password + "@" + Addr(r.Port) + "/" }

// NodeName returns the broker's name in a cluster.
func (r RabbitMQ) NodeName() string { return r.Name + "@localhost" }

// Spec returns how to run the broker.
func (r RabbitMQ) Spec(host Host) (supervisor.Spec, error) {
	program, err := host.find("rabbitmq-server", "rabbitmq-server")
	if err != nil {
		return supervisor.Spec{}, err
	}
	files := map[string]string{
		".erlang.cookie":  r.Cookie,
		"enabled_plugins": "[].\n",
		// Unlike default_user, definitions are applied at every start, so also
		// after a first one that was cut short.
		"definitions.json": fmt.Sprintf(`{
 "vhosts": [{"name": "/"}],
 "users": [{"name": "flashsale", "password": %q, "tags": "administrator"}],
 "permissions": [{"user": "flashsale", "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"}]
}`, r.Password),
		"rabbitmq.conf": lines([]string{
			"listeners.tcp.1 = " + Addr(r.Port),
			"load_definitions = run/" + r.Name + "/definitions.json",
			"log.console = true",
			"log.console.level = warning",
			"log.console.use_colors = off",
			"log.file = false",
			// The write-ahead log is replayed at every start.
			"raft.wal_max_size_bytes = 33554432",
		}, r.Extra),
	}
	return supervisor.Spec{
		Name: r.Name,
		Command: func(func(*exec.Cmd) error) (*exec.Cmd, error) {
			return r.command(host, program), host.configure(r.Name, files)
		},
		Ready: func(ctx context.Context) error { return ProbeRabbitMQ(ctx, r.URL()) },
	}, nil
}

// Ctl returns a rabbitmqctl command for the running broker.
func (r RabbitMQ) Ctl(host Host, args ...string) (*exec.Cmd, error) {
	program, err := host.find("rabbitmq-server", "rabbitmqctl")
	if err != nil {
		return nil, err
	}
	return r.command(host, program, args...), nil
}

func (r RabbitMQ) command(host Host, program string, args ...string) *exec.Cmd {
	run, data := host.Folder.Run(r.Name), host.Folder.Data(r.Name)
	cmd := host.command(r.Name, program, args...)
	cmd.Env = append(cmd.Env,
		"RABBITMQ_NODENAME="+r.NodeName(),
		"RABBITMQ_CONF_ENV_FILE="+run+"/rabbitmq-env.conf",
		"RABBITMQ_CONFIG_FILE="+run+"/rabbitmq.conf",
		"RABBITMQ_CONFIG_FILES="+run+"/conf.d",
		"RABBITMQ_ADVANCED_CONFIG_FILE="+run+"/advanced.config",
		"RABBITMQ_ENABLED_PLUGINS_FILE="+run+"/enabled_plugins",
		"RABBITMQ_MNESIA_BASE="+data,
		"RABBITMQ_LOG_BASE="+run,
		fmt.Sprint("RABBITMQ_DIST_PORT=", r.ClusterPort),
		fmt.Sprint("ERL_EPMD_PORT=", r.MapperPort),
		"ERL_EPMD_ADDRESS=127.0.0.1",
		"ERL_CRASH_DUMP_SECONDS=0",
		// Idle schedulers sleep instead of spinning on cores that the others need.
		"ERL_FLAGS=-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none +sbwtdio none",
		"RABBITMQ_SCHEDULER_BIND_TYPE=u",
		"RABBITMQ_MAX_NUMBER_OF_PROCESSES=65536",
		// With input allowed, the start script becomes the broker instead of its parent.
		"RABBITMQ_ALLOW_INPUT=true",
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-noinput",
	)
	return cmd
}

// ProbeRabbitMQ returns nil if the broker lets the URL's user in.
func ProbeRabbitMQ(ctx context.Context, url string) error {
	conn, err := amqp.DialConfig(url, amqp.Config{
		Dial: func(_, addr string) (net.Conn, error) { return dial(ctx, addr) },
	})
	if err != nil {
		return err
	}
	deadline, _ := ctx.Deadline()
	return conn.CloseDeadline(deadline)
}
