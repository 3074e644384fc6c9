package node

import (
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/httpapi"
	"flashsale/internal/token"
	"flashsale/node/snapshot"
)

const (
	// maxPageBytes ends a page of very large activities early.
	maxPageBytes = 4 << 20
	// cacheMargin is a second of caching, and one for caches that round to seconds.
	cacheMargin = 2 * time.Second
)

func (n *Node) visibleActivity(c *fiber.Ctx, now time.Time) (*snapshot.Activity, *httpapi.Rendered) {
	activity := n.snapshot.Activity(c.Params("activity"))
	switch {
	case activity != nil && activity.Spec.Visible(now):
		return activity, nil
	case n.snapshot.Loaded():
		return nil, refuseUnknown
	default:
		return nil, refuseStarting
	}
}

// freshen does not make anyone wait for a Redis that is known to be away.
func (n *Node) freshen(arrived time.Time, activities ...*snapshot.Activity) {
	if n.batcher.Reachable() {
		n.snapshot.Freshen(arrived, activities...)
	}
}

func (n *Node) getActivity(c *fiber.Ctx) error {
	activity, refused := n.visibleActivity(c, n.clock.now())
	if refused != nil {
		return refused.Send(c)
	}
	n.freshen(c.Context().Time(), activity)
	now := n.clock.now()
	return sendListing(c, activity.AppendJSON(nil, now), !aboutToStart(activity, now))
}

func (n *Node) listActivities(c *fiber.Ctx) error {
	paging, err := httpapi.ReadPaging(c)
	if err != nil {
		return err
	}
	if !n.snapshot.Loaded() {
		return refuseStarting.Send(c)
	}
	var visible []*snapshot.Activity
	now, cacheable := n.clock.now(), true
	for _, activity := range n.snapshot.After(paging.After) {
		if len(visible) == paging.Fetch() {
			break
		}
		if activity.Spec.Visible(now) {
			visible = append(visible, activity)
		}
		cacheable = cacheable && !aboutToStart(activity, now)
	}
	n.freshen(c.Context().Time(), visible...)

	now = n.clock.now()
	body, next := []byte(`{"data":[`), "null"
	for position, activity := range visible {
		if position == paging.Limit || len(body) > maxPageBytes {
			next = `"` + httpapi.Cursor(visible[position-1].Spec.ID) + `"`
			break
		}
		if position > 0 {
			body = append(body, ',')
		}
		body = activity.AppendJSON(body, now)
	}
	body = snapshot.AppendTime(append(body, `],"next":`+next+`,"server_time":`...), now)
	return sendListing(c, append(body, '}'), cacheable)
}

// aboutToStart reports whether a cached copy could hide the claim URL from a shopper.
func aboutToStart(activity *snapshot.Activity, now time.Time) bool {
	wait := activity.Spec.StartsAt.Sub(now)
	return wait > 0 && wait <= cacheMargin
}

func sendListing(c *fiber.Ctx, body []byte, cacheable bool) error {
	if cacheable && c.Get(fiber.HeaderAuthorization) == "" && c.Cookies(token.CookieName) == "" {
		c.Set(fiber.HeaderCacheControl, "public, max-age=1")
	} else {
		httpapi.NoStore(c)
	}
	c.Response().Header.SetContentType(fiber.MIMEApplicationJSON)
	return c.Send(body)
}
