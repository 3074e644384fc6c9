package node

import (
	"runtime"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/node/captcha"
)

const drawingWait = 5 * time.Second

// maxDrawing leaves half of the processors to the claims.
func maxDrawing() int { return max(runtime.GOMAXPROCS(0)/2, 1) }

type captchaReply struct {
	ID    string `json:"id"`
	Image string `json:"image"`
}

func (n *Node) issueCaptcha(c *fiber.Ctx) error {
	shopperID, activity, refused := n.shopperOf(c)
	if refused != nil {
		return refused.Send(c)
	}
	if activity.Spec.Challenge != sale.ChallengeCaptcha {
		return sale.Errorf(sale.CodeNotFound, "this activity asks for no captcha")
	}
	if !n.shoppers.mayDraw(shopperID) {
		return refuseRate.Send(c)
	}
	timer := time.NewTimer(drawingWait)
	defer timer.Stop()
	select {
	case n.drawing <- struct{}{}:
		defer func() { <-n.drawing }()
	case <-timer.C:
		return refuseBusy.Send(c)
	}
	var reply captchaReply
	var err error
	if reply.ID, reply.Image, err = captcha.Issue(activity.Secret, shopperID, n.clock.now()); err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, reply)
}
