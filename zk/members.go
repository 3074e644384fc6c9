package zk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/go-zookeeper/zk"

	"flashsale/internal/core/sale"
)

// Join lists the member until ctx ends, and only then returns. Its ID must be unique.
func (c *Client) Join(ctx context.Context, member sale.Member) {
	path := membersPath + "/" + url.PathEscape(member.Role+"-"+member.ID)
	c.keep(ctx, "membership", func(ctx context.Context, s *session) error {
		data, err := json.Marshal(member)
		if err != nil {
			return err
		}
		for {
			if err := s.takeOver(path, data); err != nil {
				return err
			}
			exists, _, changed, err := s.ExistsW(path)
			if err != nil || exists && !fired(ctx, changed) {
				return err
			}
		}
	}, func(s *session) { s.release(path) })
}

// takeOver holds a znode that only this process uses. What an abandoned session
// of ours left there is replaced in one step, so that the member never seems gone.
func (s *session) takeOver(path string, data []byte) error {
	ours, err := s.hold(path, data)
	if ours || err != nil {
		return err
	}
	_, err = s.Multi(
		&zk.DeleteRequest{Path: path, Version: -1},
		&zk.CreateRequest{Path: path, Data: data, Acl: s.acl, Flags: zk.FlagEphemeral})
	return err
}

// Members returns the running services by role and name. While disconnected it
// returns ErrDisconnected at once.
func (c *Client) Members(ctx context.Context) ([]sale.Member, error) {
	current, _ := c.current()
	if current == nil {
		return nil, ErrDisconnected
	}
	members, err := await(ctx, current.members)
	if err != nil {
		return nil, fmt.Errorf("list the members in ZooKeeper: %w", err)
	}
	slices.SortFunc(members, func(a, b sale.Member) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Name, b.Name), a.StartedAt.Compare(b.StartedAt))
	})
	return members, nil
}

func (s *session) members() ([]sale.Member, error) {
	if _, err := s.Sync(membersPath); err != nil { // A follower may lag.
		return nil, err
	}
	names, _, err := s.Children(membersPath)
	if err != nil {
		return nil, err
	}
	members := make([]sale.Member, 0, len(names))
	for _, name := range names {
		data, _, err := s.Get(membersPath + "/" + name)
		if errors.Is(err, zk.ErrNoNode) {
			continue
		}
		if err != nil {
			return nil, err
		}
		var member sale.Member
		if json.Unmarshal(data, &member) == nil {
			members = append(members, member)
		}
	}
	return members, nil
}
