package couponsync

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/gofiber/fiber/v2"

	"flashsale/coupon-sync/catalog"
	"flashsale/coupon-sync/importer"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

// importPlan is a sheet checked against the catalog, before anything changes.
type importPlan struct {
	edits   []catalog.Edit
	changes []sale.Change
	// previews are the activities as they would be.
	previews []*ledger.Activity
}

func (s *Service) importSheet(c *fiber.Ctx) error {
	dryRun, err := httpapi.QueryBool(c, "dry_run")
	if err != nil {
		return err
	}
	body, err := httpapi.Body(c, httpapi.ImportBodyLimit)
	if err != nil {
		return err
	}
	ctx := c.UserContext()
	select {
	case s.imports <- struct{}{}:
		defer func() { <-s.imports }()
	case <-ctx.Done():
		return sale.Errorf(sale.CodeUnavailable, "other imports are under way")
	}
	sheet, err := importer.Read(body, httpapi.Query(c, "timezone"), httpapi.Query(c, "encoding"))
	if err != nil {
		return err
	}
	plan, err := s.planImport(ctx, sheet)
	if err != nil {
		return err
	}
	result, activities := sale.ImportResult{DryRun: dryRun != nil && *dryRun, Changes: plan.changes}, plan.previews
	if !result.DryRun {
		if activities, err = s.applyImport(ctx, plan.edits); err != nil {
			return err
		}
	}
	if result.Data, err = s.catalog.Views(ctx, activities...); err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, result)
}

func (s *Service) planImport(ctx context.Context, sheet *importer.Sheet) (plan importPlan, err error) {
	ids := sheet.ActivityIDs()
	stored, err := s.catalog.Find(ctx, ids)
	if err != nil {
		return plan, err
	}
	for _, id := range ids {
		edit := catalog.Define(id, sale.SourcePush, func(current *sale.Definition) (sale.Definition, error) { return sheet.Merge(id, current) })
		spec, err := edit.Preview(stored[id])
		if sale.CodeOf(err) == sale.CodeConflict {
			return plan, importConflict(id, err, nil)
		} else if err != nil {
			return plan, err
		}
		preview := ledger.Activity{ID: id, Source: sale.SourcePush}
		var before *sale.Definition
		if current := stored[id]; current != nil {
			preview, before = *current, &current.Spec.Definition
		}
		preview.Spec = &spec
		plan.edits, plan.previews = append(plan.edits, edit), append(plan.previews, &preview)
		plan.changes = append(plan.changes, importer.Diff(before, spec.Definition))
	}
	return plan, nil
}

func (s *Service) applyImport(ctx context.Context, edits []catalog.Edit) ([]*ledger.Activity, error) {
	var activities []*ledger.Activity
	var applied []string
	failed := -1
	results := s.catalog.Apply(ctx, edits...)
	for n, result := range results {
		if result.Err == nil {
			activities, applied = append(activities, result.Activity), append(applied, edits[n].ID)
		} else if failed < 0 {
			failed = n
		}
	}
	if failed >= 0 {
		return nil, importConflict(edits[failed].ID, results[failed].Err, applied)
	}
	return activities, nil
}

func importConflict(id string, cause error, applied []string) error {
	code, detail := sale.CodeOf(cause), cause.Error()
	if code == "" {
		code, detail = sale.CodeUnavailable, "a server is not answering"
	}
	return &sale.Error{Code: code, Detail: fmt.Sprintf("activity %s: %s. Already applied: %s", id, detail, cmp.Or(strings.Join(applied, ", "), "none"))}
}
