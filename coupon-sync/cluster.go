package couponsync

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/health"
	"flashsale/internal/httpapi"
)

const serverTimeout = time.Second

// cluster answers with whatever can be read: it is needed most when servers are down.
func (s *Service) cluster(c *fiber.Ctx) error {
	ctx, cancel := context.WithTimeout(c.UserContext(), serverTimeout)
	defer cancel()
	view := sale.Cluster{Demo: s.Demo}
	var joined, beating []sale.Member
	var delays []sale.Trouble
	var zooKeeperErr, redisErr, sqlErr error
	var asking sync.WaitGroup
	asking.Go(func() { joined, zooKeeperErr = s.ZooKeeper.Members(ctx) })
	asking.Go(func() { sqlErr = s.Ledger.Ping(ctx) })
	asking.Go(func() { delays = s.drawTroubles(ctx) })
	asking.Go(func() { beating, redisErr = s.readRedis(ctx, &view) })
	asking.Wait()

	self := s.Member
	self.Troubles = s.troubles(map[string]error{health.Redis: redisErr, health.ZooKeeper: zooKeeperErr, health.MySQL: sqlErr})
	members := map[string]sale.Member{}
	for _, member := range slices.Concat(joined, beating, []sale.Member{self}) {
		members[member.ID] = member
	}
	view.Members = slices.SortedFunc(maps.Values(members), func(a, b sale.Member) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Name, b.Name), a.StartedAt.Compare(b.StartedAt))
	})
	if leader, known := s.election.Leader(); known {
		view.Leader = &leader
	}
	view.Troubles = append(health.OfMembers(view.Members), append(view.Troubles, delays...)...)
	view.Servers = map[string]bool{}
	for _, server := range []string{health.Redis, health.RabbitMQ, health.ZooKeeper, health.MySQL} {
		view.Servers[server] = !slices.ContainsFunc(view.Troubles, func(t sale.Trouble) bool { return t.About == server })
	}
	view.ServerTime = time.Now().UTC()
	return httpapi.JSON(c, fiber.StatusOK, view)
}

// troubles adds the failures of this request's own reads to what the probes found.
func (s *Service) troubles(failures map[string]error) map[string]string {
	troubles := map[string]string{}
	for server, err := range failures {
		if err != nil {
			troubles[server] = health.Said(err)
		}
	}
	maps.Copy(troubles, s.Health.Troubles())
	return troubles
}

// readRedis fills in what Redis knows, and returns the nodes that report there.
func (s *Service) readRedis(ctx context.Context, view *sale.Cluster) (nodes []sale.Member, err error) {
	index, err := s.Gates.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	heartbeats, heartbeatsErr := s.Gates.Heartbeats(ctx)
	for _, heartbeat := range heartbeats {
		nodes = append(nodes, heartbeat.Member)
	}
	backlog, backlogErr := s.catalog.Backlog(ctx)
	view.CatalogVersion, view.Backlog = index.Version, backlog.Claims
	if backlog.Unsound > 0 {
		view.Troubles = append(view.Troubles, sale.Trouble{About: "gates", Detail: fmt.Sprintf("%d closed for a rebuild; their claims get 503", backlog.Unsound)})
	}
	view.LastPoll, err = s.Gates.LastPoll(ctx)
	return nodes, cmp.Or(heartbeatsErr, backlogErr, err)
}
