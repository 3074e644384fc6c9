package stack

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/supervisor"
)

// serverVariables are the flags that lead to each server, the address first.
var serverVariables = map[string][]string{
	Redis:     {"FLASHSALE_REDIS_URL"},
	RabbitMQ:  {"FLASHSALE_AMQP_URL"},
	ZooKeeper: {"FLASHSALE_ZOOKEEPER", "FLASHSALE_ZOOKEEPER_AUTH", "FLASHSALE_ZOOKEEPER_TLS"},
	MySQL:     {"FLASHSALE_MYSQL_URL"},
}

const environmentFile = "environment.json"

// ServiceName returns the name of a role's nth process, counted from 1.
func ServiceName(role string, n int) string {
	if n == 1 && role != sale.RoleNode {
		return role
	}
	return fmt.Sprintf("%s-%d", role, n)
}

// ServiceEnv returns the flags that the cluster in dir gives the named service,
// started or not, as FLASHSALE_NAME=value.
func ServiceEnv(dir, name string) ([]string, error) {
	var env []string
	err := readJSON(supervisor.Folder(dir).Path("run", name, environmentFile), &env)
	return env, err
}

// CleanEnv returns this process's environment without any flashsale flags.
func CleanEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "FLASHSALE_") })
}

// service is one process of a role. Its flags travel in the environment, where
// other users cannot read them.
type service struct {
	Process
	binary, role string
	env          []string
}

func (s service) Spec(servers.Host) (supervisor.Spec, error) {
	return supervisor.Spec{
		Name: s.Name,
		Command: func(func(*exec.Cmd) error) (*exec.Cmd, error) {
			cmd := exec.Command(s.binary, s.role, "--name", s.Name, "--listen", s.Addr)
			cmd.Env = append(CleanEnv(), s.env...)
			return cmd, nil
		},
		Ready: s.Probe, CoarseTimers: true,
	}, nil
}

// addServices plans the processes of a role and returns their addresses.
func (p *plan) addServices(tier int, role string, config Service) ([]string, error) {
	var addrs []string
	for n := 1; n <= config.Count; n++ {
		s := service{binary: p.config.Binary, role: role}
		s.Name = ServiceName(role, n)
		s.Addr = servers.Addr(p.state.port(s.Name))
		s.env = slices.Concat(config.Env, p.roleEnv(role), p.serverEnv(role, s.Name))
		if err := writeJSON(p.host.Folder.Path("run", s.Name, environmentFile), s.env); err != nil {
			return nil, err
		}
		if p.config.Profile {
			s.Pprof = servers.Addr(p.state.port(s.Name + "-pprof"))
			s.env = append(s.env, "FLASHSALE_PPROF="+s.Pprof)
		}
		if err := p.add(tier, s.Process, s); err != nil {
			return nil, err
		}
		addrs = append(addrs, s.Addr)
	}
	return addrs, nil
}

// roleEnv gives a role the secrets that it needs, and no others.
func (p *plan) roleEnv(role string) []string {
	jwtSecret, adminToken := "FLASHSALE_JWT_SECRET="+p.info.JWTSecret, "FLASHSALE_ADMIN_TOKEN="+p.info.AdminToken
	switch role {
	case sale.RoleNode:
		return []string{jwtSecret}
	case sale.RoleCouponSync:
		return []string{adminToken}
	default:
		env := []string{
			jwtSecret, adminToken,
			"FLASHSALE_CHECKOUT_TOKEN=" + p.info.CheckoutToken,
			"FLASHSALE_PAYMENT_SECRET=" + p.info.PaymentSecret,
		}
		const publicURL = "FLASHSALE_PUBLIC_URL="
		if !slices.ContainsFunc(p.config.OrderService.Env, func(entry string) bool { return strings.HasPrefix(entry, publicURL) }) {
			env = append(env, publicURL+p.info.URL)
		}
		return env
	}
}

func (p *plan) serverEnv(role, name string) []string {
	var env, inherited []string
	for _, serverName := range []string{Redis, RabbitMQ, ZooKeeper, MySQL} {
		if serverName == MySQL && role == sale.RoleNode {
			continue
		}
		variables := serverVariables[serverName]
		server, private := p.servers[serverName]
		if !private {
			inherited = append(append(inherited, variables...), "FLASHSALE_TLS_CA_FILE", "FLASHSALE_TLS_CERT_FILE", "FLASHSALE_TLS_KEY_FILE")
			continue
		}
		addr := cmp.Or(p.config.Via[name+"/"+serverName], p.config.Via[serverName], server.Addr)
		env = append(env, variables[0]+"="+strings.Replace(cmp.Or(server.URL, server.Addr), server.Addr, addr, 1))
		if server.Auth != "" {
			env = append(env, variables[1]+"="+server.Auth)
		}
	}
	for _, variable := range inherited {
		if value, ok := os.LookupEnv(variable); ok {
			env = append(env, variable+"="+value)
		}
	}
	return env
}
