package stack

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/supervisor"
)

// The tiers start in this order and stop in reverse, so that what a process
// needs is there while it drains.
const (
	tierPortMapper = iota
	tierServers
	tierBackServices
	tierNodes
	tierNginx
	tierCount
)

const portMapper = "epmd"

// plan is a Config worked out into ports, credentials and commands.
type plan struct {
	config Config
	host   servers.Host
	state  *state
	// servers has every server that is not external, started or not.
	servers map[string]Process
	names   []string

	frontPort int
	info      Info
	tiers     [tierCount][]supervisor.Spec
}

func newPlan(folder supervisor.Folder, config Config) (*plan, error) {
	state, err := loadState(string(folder))
	if err != nil {
		return nil, err
	}
	state.forgetTakenPorts(config.Port)
	port := config.Port
	if port == 0 {
		port = state.port(Nginx)
	}
	p := &plan{config: config, host: servers.Host{Folder: folder, Prefix: config.Prefix}, state: state, servers: map[string]Process{}, frontPort: port}
	p.info = Info{URL: "http://" + servers.Addr(port), Secrets: Secrets{
		AdminToken:    cmp.Or(config.Secrets.AdminToken, state.Secrets.AdminToken),
		CheckoutToken: cmp.Or(config.Secrets.CheckoutToken, state.Secrets.CheckoutToken),
		JWTSecret:     cmp.Or(config.Secrets.JWTSecret, state.Secrets.JWTSecret),
		PaymentSecret: cmp.Or(config.Secrets.PaymentSecret, state.Secrets.PaymentSecret),
		JWTIssuer:     config.Secrets.JWTIssuer,
		JWTAudience:   config.Secrets.JWTAudience,
	}}
	if err := p.addServers(); err != nil {
		return nil, err
	}

	front := servers.Nginx{Name: Nginx, Port: port, AddressRate: config.AddressRate}
	var errs [3]error
	front.Nodes, errs[0] = p.addServices(tierNodes, sale.RoleNode, config.Node)
	front.CouponSyncs, errs[1] = p.addServices(tierBackServices, sale.RoleCouponSync, config.CouponSync)
	front.OrderServices, errs[2] = p.addServices(tierBackServices, sale.RoleOrderService, config.OrderService)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	if p.wants(Nginx) {
		if err := checkFrontPort(port); err != nil {
			return nil, err
		}
	}
	if err := p.add(tierNginx, Process{Name: Nginx, Addr: servers.Addr(port)}, front); err != nil {
		return nil, err
	}
	if err := p.checkNames(); err != nil {
		return nil, err
	}
	return p, state.save(string(folder))
}

func (p *plan) wants(name string) bool {
	return !slices.Contains(p.config.External, name) && (len(p.config.Only) == 0 || slices.Contains(p.config.Only, name))
}

func (p *plan) add(tier int, process Process, recipe servers.Recipe) error {
	p.names = append(p.names, process.Name)
	if !p.wants(process.Name) {
		return nil
	}
	spec, err := recipe.Spec(p.host)
	if err != nil {
		return err
	}
	p.tiers[tier] = append(p.tiers[tier], spec)
	p.info.Processes = append(p.info.Processes, process)
	return nil
}

func (p *plan) addServers() error {
	redis := servers.Redis{Name: Redis, Port: p.state.port(Redis), Password: p.state.password(Redis)}
	rabbit := p.state.rabbitMQ()
	keeper := servers.ZooKeeper{Name: ZooKeeper, Port: p.state.port(ZooKeeper)}
	mysql := servers.MySQL{Name: MySQL, Port: p.state.port(MySQL), Password: p.state.password(MySQL)}
	for _, server := range []struct {
		Process
		recipe servers.Recipe
	}{
		{Process{Name: Redis, Addr: servers.Addr(redis.Port), URL: redis.URL()}, redis},
		{Process{Name: RabbitMQ, Addr: servers.Addr(rabbit.Port), URL: rabbit.URL()}, rabbit},
		{Process{Name: ZooKeeper, Addr: servers.Addr(keeper.Port), Auth: "flashsale:" + p.state.password(ZooKeeper)}, keeper},
		{Process{Name: MySQL, Addr: servers.Addr(mysql.Port), URL: mysql.URL()}, mysql},
	} {
		if !slices.Contains(p.config.External, server.Name) {
			p.servers[server.Name] = server.Process
		}
		if err := p.add(tierServers, server.Process, server.recipe); err != nil {
			return err
		}
	}
	if !p.wants(RabbitMQ) {
		return nil
	}
	spec, err := servers.PortMapper{Name: portMapper, Port: rabbit.MapperPort}.Spec(p.host)
	p.tiers[tierPortMapper] = []supervisor.Spec{spec}
	return err
}

func (s *state) rabbitMQ() servers.RabbitMQ {
	return servers.RabbitMQ{
		Name: RabbitMQ, Port: s.port(RabbitMQ), ClusterPort: s.port("rabbitmq-cluster"), MapperPort: s.port(portMapper),
		Password: s.password(RabbitMQ), Cookie: s.password("erlang-cookie"),
	}
}

// Rabbitmqctl returns a rabbitmqctl command for the broker that runs on host.
func Rabbitmqctl(host servers.Host, args ...string) (*exec.Cmd, error) {
	state, err := loadState(string(host.Folder))
	if err != nil {
		return nil, err
	}
	return state.rabbitMQ().Ctl(host, args...)
}

func (p *plan) checkNames() error {
	for _, name := range p.config.Only {
		if !slices.Contains(p.names, name) {
			return fmt.Errorf("--only: %q is none of %s", name, strings.Join(p.names, ", "))
		}
	}
	for link := range p.config.Via {
		service, server, ok := strings.Cut(link, "/")
		if !ok {
			server = link
		}
		if _, known := p.servers[server]; !known || !slices.Contains(p.names, service) {
			return fmt.Errorf("--via: %q is not a private SERVER or SERVICE/SERVER", link)
		}
	}
	for _, name := range p.config.External {
		if serverVariables[name] == nil {
			return errors.New("--external takes redis, rabbitmq, zookeeper or mysql")
		}
	}
	return nil
}
