package node

import (
	"strings"
	"time"

	"github.com/gofiber/fiber/v2/utils"
	"github.com/valyala/fasthttp"

	"flashsale/internal/httpapi"
)

// refuseSoldOutBefore answers claims on sold-out items ahead of the router.
// They are most of a sale's requests, and routing one costs more than refusing
// it. The route gives the same answer.
func (n *Node) refuseSoldOutBefore(route fasthttp.RequestHandler) fasthttp.RequestHandler {
	return func(request *fasthttp.RequestCtx) {
		refused := n.soldOut(request)
		if refused == nil {
			route(request)
			return
		}
		n.stats.count(refused.Code, time.Since(request.Time()))
		refused.Fill(&request.Response)
	}
}

func (n *Node) soldOut(request *fasthttp.RequestCtx) *httpapi.Rendered {
	if !request.IsPost() {
		return nil
	}
	activityID, itemID, ok := cutClaimPath(utils.UnsafeString(request.RequestURI()))
	if !ok {
		return nil
	}
	activity, now := n.snapshot.Activity(activityID), n.clock.redisTime(request.Time())
	if activity == nil {
		return nil
	}
	item := activity.Item(itemID)
	if item == nil || !activity.Spec.Visible(now) {
		return nil
	}
	refused := n.refusalOfAnyone(activity, item, request.Time(), now)
	if refused != nil {
		n.countDemand(request, activity, item, refused.Code)
	}
	return refused
}

func cutClaimPath(path string) (activityID, itemID string, ok bool) {
	path, listed := strings.CutPrefix(path, "/api/v1/activities/")
	activityID, path, _ = strings.Cut(path, "/items/")
	itemID, code, _ := strings.Cut(path, "/claims/")
	return activityID, itemID, listed && code != "" && strings.IndexByte(code, '/') < 0 && strings.IndexByte(code, '?') < 0
}
