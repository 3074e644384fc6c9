package orderservice

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"golang.org/x/text/unicode/norm"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
	"flashsale/internal/httpapi"
)

func (s *Service) listKeys(c *fiber.Ctx) error {
	paging, after, err := httpapi.ReadNumberedPaging(c)
	if err != nil {
		return err
	}
	keys, err := s.Ledger.Keys(c.UserContext(), after, paging.Descending, paging.Fetch())
	if err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, httpapi.NewPage(paging, keys, func(k staff.Key) string { return strconv.FormatInt(k.ID, 10) }))
}

func readKey(c *fiber.Ctx) (staff.Key, error) {
	var request struct {
		Name      string           `json:"name"`
		Role      staff.Role       `json:"role"`
		ExpiresAt *json.RawMessage `json:"expires_at"`
	}
	if err := httpapi.ReadJSON(c, httpapi.AdminBodyLimit, &request); err != nil {
		return staff.Key{}, err
	}
	key := staff.Key{Name: norm.NFC.String(strings.TrimSpace(request.Name)), Role: request.Role}
	if request.ExpiresAt != nil {
		expiresAt, err := sale.ReadTime(*request.ExpiresAt)
		if err != nil {
			return key, sale.Invalid("expires_at", "%v", err)
		}
		key.ExpiresAt = new(expiresAt.UTC().Truncate(time.Millisecond))
	}
	return key, key.Check(time.Now())
}

func (s *Service) createKey(c *fiber.Ctx) error {
	key, err := readKey(c)
	if err != nil {
		return err
	}
	issued, err := s.Ledger.CreateKey(c.UserContext(), key)
	if err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusCreated, issued)
}

func (s *Service) revokeKey(c *fiber.Ctx) error {
	id, _ := strconv.ParseInt(c.Params("key"), 10, 64) // No key has the id 0.
	key, err := s.Ledger.RevokeKey(c.UserContext(), id)
	if err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, key)
}
