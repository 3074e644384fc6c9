package node

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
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

func (n *Node) listedItem(c *fiber.Ctx, now time.Time) (*snapshot.Activity, *snapshot.Item, *httpapi.Rendered) {
	activity, refused := n.visibleActivity(c, now)
	if refused != nil {
		return nil, nil, refused
	}
	item := activity.Item(c.Params("item"))
	if item == nil {
		return nil, nil, refuseUnknown
	}
	return activity, item, nil
}

// shopperOf returns the caller, and the activity that they ask about.
func (n *Node) shopperOf(c *fiber.Ctx) (shopperID string, _ *snapshot.Activity, _ *httpapi.Rendered) {
	shopperID, err := httpapi.Shopper(c, n.Tokens)
	if err != nil {
		return "", nil, refusalOfError(err)
	}
	activity, refused := n.visibleActivity(c, n.clock.now())
	return shopperID, activity, refused
}

// freshen does not make anyone wait for a Redis that is known to be away.
func (n *Node) freshen(arrived time.Time, activities ...*snapshot.Activity) {
	if n.batcher.Reachable() {
		n.snapshot.Freshen(arrived, activities...)
	}
}

func (n *Node) getActivity(c *fiber.Ctx) error {
	arrived := c.Context().Time()
	activity, refused := n.visibleActivity(c, n.clock.redisTime(arrived))
	if refused != nil {
		return refused.Send(c)
	}
	n.freshen(arrived, activity)
	now := n.clock.now()
	setCaching(c, expiresBefore(activity.NextChange(now), now))
	return httpapi.SendPieces(c, []*httpapi.Piece{activity.Rendered(now, sale.MaxItems), n.endingAt(now)})
}

// ending closes an activity in one millisecond. The readers of that millisecond share it.
type ending struct {
	unixMilli int64
	piece     *httpapi.Piece
}

func (n *Node) endingAt(now time.Time) *httpapi.Piece {
	last := n.lastEnding.Load()
	if last == nil || last.unixMilli != now.UnixMilli() {
		last = &ending{now.UnixMilli(), httpapi.NewPiece(closing(now))}
		n.lastEnding.Store(last)
	}
	return last.piece
}

func (n *Node) listActivities(c *fiber.Ctx) error {
	paging, err := httpapi.ReadPaging(c)
	if err != nil {
		return err
	}
	items, err := itemsWanted(c)
	if err != nil {
		return err
	}
	if !n.snapshot.Loaded() {
		return refuseStarting.Send(c)
	}
	var visible []*snapshot.Activity
	var nextChange time.Time
	now := n.clock.now()
	rest := httpapi.Rest(paging, n.snapshot.All(), func(a *snapshot.Activity) int { return strings.Compare(a.Spec.ID, paging.After) })
	for _, activity := range rest {
		if len(visible) == paging.Fetch() {
			break
		}
		if activity.Spec.Listed(now) {
			visible = append(visible, activity)
		}
		if change := activity.NextChange(now); !change.IsZero() && (nextChange.IsZero() || change.Before(nextChange)) {
			nextChange = change
		}
	}
	n.freshen(c.Context().Time(), visible...)

	now = n.clock.now()
	var page []*httpapi.Piece
	size, next := 0, "null"
	for position, activity := range visible {
		if position == paging.Limit || size > maxPageBytes {
			next = `"` + httpapi.Cursor(visible[position-1].Spec.ID) + `"`
			break
		}
		page = append(page, activity.Rendered(now, items))
		size += len(page[position].Text)
	}
	setCaching(c, expiresBefore(nextChange, now))
	// A browser answers a 304 with its stored copy, server_time and all. Storefronts that
	// read the whole list count down by that, so their copies are confirmed only within the second.
	version := next
	if httpapi.Query(c, "items") == "" {
		version += strconv.FormatInt(now.Unix(), 10)
	}
	if httpapi.Unchanged(c, version, page) {
		return c.SendStatus(fiber.StatusNotModified)
	}
	return httpapi.SendPieces(c, framePage(page, next, now))
}

func itemsWanted(c *fiber.Ctx) (int, error) {
	text := httpapi.Query(c, "items")
	if text == "" {
		return sale.MaxItems, nil
	}
	items, err := strconv.Atoi(text)
	if err != nil || items < 0 {
		return 0, sale.Invalid("items", "must be a whole number, 0 or more")
	}
	return items, nil
}

var pageOpening = httpapi.NewPiece([]byte(`{"data":[`))

// framePage puts what belongs to one reply around the activities, which all replies share.
func framePage(activities []*httpapi.Piece, next string, now time.Time) []*httpapi.Piece {
	pieces := append(make([]*httpapi.Piece, 0, 2*len(activities)+2), pageOpening)
	between := httpapi.NewPiece(append(closing(now), ','))
	for position, activity := range activities {
		if position > 0 {
			pieces = append(pieces, between)
		}
		pieces = append(pieces, activity)
	}
	var end []byte
	if len(activities) > 0 {
		end = closing(now)
	}
	return append(pieces, httpapi.NewPiece(closeWithTime(append(end, `],"next":`+next...), now)))
}

// closing ends a rendered activity.
func closing(now time.Time) []byte { return closeWithTime(append(make([]byte, 0, 48), ']'), now) }

// closeWithTime ends an object with its server_time.
func closeWithTime(object []byte, now time.Time) []byte {
	object = now.UTC().AppendFormat(append(object, `,"server_time":"`...), "2006-01-02T15:04:05.000Z")
	return append(object, `"}`...)
}

// expiresBefore reports whether a copy that is cached now is gone before the next change, and so hides no new claim URL.
func expiresBefore(nextChange, now time.Time) bool {
	return nextChange.IsZero() || nextChange.Sub(now) > cacheMargin
}

func setCaching(c *fiber.Ctx, cacheable bool) {
	// Looking for the cookie's name costs less than parsing all of a shop's cookies.
	hasCookie := bytes.Contains(c.Request().Header.RawHeaders(), []byte(token.CookieName+"="))
	if cacheable && !hasCookie && c.Get(fiber.HeaderAuthorization) == "" {
		httpapi.CacheForASecond(c)
	} else {
		httpapi.NoStore(c)
	}
}
