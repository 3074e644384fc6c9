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
	c.JoinAs(ctx, func() sale.Member { return member }, nil)
}

// JoinAs is Join for a member that is described anew at each signal. Its ID and role must not change.
func (c *Client) JoinAs(ctx context.Context, describe func() sale.Member, news <-chan struct{}) {
	member := describe()
	path := membersPath + "/" + url.PathEscape(member.Role+"-"+member.ID)
	c.keep(ctx, "membership", func(ctx context.Context, s *session) error {
		for ctx.Err() == nil {
			if err := s.list(ctx, path, describe(), news); err != nil {
				return err
			}
		}
		return nil
	}, func(s *session) { s.release(path) })
}

// list writes the member's znode, and waits until it must be written again.
func (s *session) list(ctx context.Context, path string, member sale.Member, news <-chan struct{}) error {
	data, err := json.Marshal(member)
	if err != nil {
		return err
	}
	if err := s.takeOver(path, data); err != nil {
		return err
	}
	if _, err := s.Set(path, data, -1); err != nil { // It may have been ours already.
		return err
	}
	exists, _, changed, err := s.ExistsW(path)
	if err != nil || !exists {
		return err
	}
	select {
	case <-changed:
	case <-news:
	case <-ctx.Done():
	}
	return nil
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
