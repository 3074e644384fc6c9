package catalog

import (
	"context"
	"crypto/rand"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

const (
	// silentMemberWait is how long a node that is in ZooKeeper but not in Redis is
	// waited for. It is longer than a dead node's session lasts.
	silentMemberWait = 8 * time.Second
	// noZooKeeperWait lets every living node reach a restarted Redis.
	noZooKeeperWait = 3 * time.Second
	markerPatience  = 2 * time.Second
	// maxResends ends the wait for messages that can never be stored or parked.
	maxResends        = 3
	messagesPerResend = 200
)

// drain returns once the ledger has every win of these closed gates that still
// exists anywhere: in a node's memory, in the queue or in an outbox.
func (c *Catalog) drain(ctx context.Context, ids []string) error {
	// A node that has just asked these gates counts on this time, also one that we know nothing of.
	if err := loop.Sleep(ctx, gate.AnswerWindow); err != nil {
		return err
	}
	if err := c.awaitNodes(ctx); err != nil {
		return err
	}
	for resends := 0; ; resends++ {
		if err := c.awaitQueue(ctx); err != nil || resends == maxResends {
			return err
		}
		if resent, err := c.resendOutboxes(ctx, ids); err != nil || !resent {
			return err
		}
	}
}

// awaitNodes raises the barrier, and waits until each node has passed it or has
// left the membership. A node passes once the ledger has its copies. Another
// loader's later barrier serves as well as ours.
func (c *Catalog) awaitNodes(ctx context.Context) error {
	for lastHeard, raised := time.Now(), false; ; {
		if !raised {
			if err := c.Gates.RaiseBarrier(ctx); err != nil {
				return err
			}
			c.Announcer.AnnounceCatalog()
		}
		if err := loop.Sleep(ctx, pollInterval); err != nil {
			return err
		}
		catalog, err := c.Gates.Catalog(ctx)
		if err != nil {
			return err
		}
		heartbeats, err := c.Gates.Heartbeats(ctx)
		if err != nil {
			return err
		}
		raised = catalog.Barrier != ""
		if !raised || anyBehind(heartbeats, catalog.Barrier) {
			// However long a node has been waited for, it gets the full time once it falls silent.
			lastHeard = time.Now()
		} else if c.noneMissing(ctx, heartbeats, time.Since(lastHeard)) {
			return nil
		}
	}
}

func anyBehind(heartbeats map[string]gate.Heartbeat, barrier string) bool {
	for _, heartbeat := range heartbeats {
		if heartbeat.Barrier != barrier {
			return true
		}
	}
	return false
}

// noneMissing reports whether every node has a heartbeat, or has had its time to send one.
func (c *Catalog) noneMissing(ctx context.Context, heartbeats map[string]gate.Heartbeat, waited time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	members, err := c.ZooKeeper.Members(ctx)
	if err != nil {
		return waited > noZooKeeperWait
	}
	for _, member := range members {
		if _, beating := heartbeats[member.ID]; member.Role == sale.RoleNode && !beating {
			return waited > silentMemberWait
		}
	}
	return true
}

// awaitQueue sends a marker through the queue. One consumer is active at a time
// and works in order, so all that came before is stored once the marker has
// passed, however busy other activities keep the queue.
func (c *Catalog) awaitQueue(ctx context.Context) error {
	marker := queue.Message{CorrelationID: rand.Text(), Marker: true}
	c.Publisher.Publish(marker)
	for sent := time.Now(); ; {
		if err := loop.Sleep(ctx, pollInterval); err != nil {
			return err
		}
		if passed, err := c.Gates.MarkersPassed(ctx, marker.CorrelationID); err != nil || passed[0] {
			return err
		}
		if time.Since(sent) > markerPatience { // The broker may have lost it, or Redis its receipt.
			c.Publisher.Publish(marker)
			sent = time.Now()
		}
	}
}

// resendOutboxes publishes what is left in the outboxes.
func (c *Catalog) resendOutboxes(ctx context.Context, ids []string) (resent bool, err error) {
	for n, status := range c.Gates.Inspect(ctx, ids...) {
		if status.Err != nil {
			return false, status.Err
		}
		for more := status.OldestID != ""; more; {
			outbox, err := c.Gates.TakeOverdue(ctx, ids[n], time.UnixMilli(status.NowMS-1), messagesPerResend)
			if err != nil {
				return false, err
			}
			for _, outgoing := range outbox {
				c.Publisher.Publish(outgoing.Message())
			}
			if err := c.Publisher.Flush(ctx); err != nil {
				return false, err
			}
			resent, more = true, len(outbox) == messagesPerResend
		}
	}
	return resent, nil
}
