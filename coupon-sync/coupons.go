package couponsync

import (
	"encoding/json"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/formats/codefile"
	"flashsale/internal/httpapi"
)

func itemInPath(c *fiber.Ctx) ledger.ItemKey {
	return ledger.ItemKey{ActivityID: httpapi.Param(c, "activity"), ItemID: httpapi.Param(c, "item")}
}

func (s *Service) uploadCodes(c *fiber.Ctx) error {
	body, err := httpapi.Body(c, httpapi.ImportBodyLimit)
	if err != nil {
		return err
	}
	done, err := s.admitFile(c.UserContext())
	if err != nil {
		return err
	}
	defer done()
	codes, err := codefile.Read(body, codefile.Options{Encoding: httpapi.Query(c, "encoding"), Column: httpapi.Query(c, "column")})
	if err != nil {
		return err
	}
	result, err := s.catalog.AddCodes(c.UserContext(), itemInPath(c), codes)
	return httpapi.Answer(c, result, err)
}

func (s *Service) voidCoupons(c *fiber.Ctx) error { return s.changeCoupons(c, nil) }

func (s *Service) extendCoupons(c *fiber.Ctx) error {
	var body struct {
		ExpiresAt json.RawMessage `json:"expires_at"`
	}
	if err := httpapi.ReadJSON(c, httpapi.AdminBodyLimit, &body); err != nil {
		return err
	}
	expiresAt, err := sale.ParseExtension(body.ExpiresAt, time.Now())
	if err != nil {
		return err
	}
	return s.changeCoupons(c, &expiresAt)
}

func (s *Service) changeCoupons(c *fiber.Ctx, expiresAt *time.Time) error {
	changed, err := s.Ledger.ChangeCoupons(c.UserContext(), itemInPath(c), expiresAt)
	return httpapi.Answer(c, sale.ChangedCoupons{Changed: changed}, err)
}
