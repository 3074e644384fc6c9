package zk

import (
	"context"

	"github.com/go-zookeeper/zk"

	"flashsale/internal/core/sale"
)

// Listener hears announcements, one call at a time. Any of its functions may be nil.
type Listener struct {
	// Mark gets each mark once, in no particular order: compare the stamps.
	Mark func(sale.Mark)
	// Catalog says that the catalog in Redis has changed.
	Catalog func()
	// Missed says that anything may have changed unannounced: after each
	// connection, and when announcements came too thick or went unread.
	Missed func()
}

// Watch passes announcements to the listener until ctx ends.
func (c *Client) Watch(ctx context.Context, listener Listener) {
	var seen map[string]bool
	c.keep(ctx, "watch", func(ctx context.Context, s *session) error {
		for made := int32(-1); ; {
			names, stat, changed, err := s.ChildrenW(announcementsPath)
			if err != nil || ctx.Err() != nil {
				return err
			}
			var fresh []string
			listed := make(map[string]bool, len(names))
			for _, name := range names {
				if listed[name] = true; !seen[name] {
					fresh = append(fresh, name)
				}
			}
			missed := made < 0 || int(childrenEverMade(stat)-made) != len(fresh)
			seen, made = listed, childrenEverMade(stat)
			listener.hear(fresh, missed)
			if !fired(ctx, changed) {
				return nil
			}
		}
	}, nil)
}

// childrenEverMade follows from Cversion, which counts creations and deletions.
// It wraps around at 2³¹, which costs one needless call of Missed.
func childrenEverMade(stat *zk.Stat) int32 {
	return int32(uint32(stat.Cversion+stat.NumChildren) / 2) //nolint:gosec // The wrap is meant.
}

func (l Listener) hear(names []string, missed bool) {
	catalog := false
	for _, name := range names {
		switch kind, mark := parseAnnouncement(name); kind {
		case kindMark:
			if l.Mark != nil {
				l.Mark(mark)
			}
		case kindCatalog:
			catalog = true
		default: // Also what a later release has to say.
			missed = true
		}
	}
	if catalog && l.Catalog != nil {
		l.Catalog()
	}
	if missed && l.Missed != nil {
		l.Missed()
	}
}
