package couponsync

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"flashsale/coupon-sync/catalog"
	"flashsale/coupon-sync/importer"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
	"flashsale/internal/httpapi"
)

// importPlan is a sheet checked against the catalog, before anything changes.
type importPlan struct {
	sheet   *importer.Sheet
	stored  map[string]*ledger.Activity
	changes []sale.Change
	// previews are the activities as they would be.
	previews []*ledger.Activity
	warnings []sale.Warning
}

func (s *Service) importSheet(c *fiber.Ctx) error {
	mode, err := readApplyMode(c)
	if err != nil {
		return err
	}
	body, err := httpapi.Body(c, httpapi.ImportBodyLimit)
	if err != nil {
		return err
	}
	ctx := c.UserContext()
	done, err := s.admitFile(ctx)
	if err != nil {
		return err
	}
	defer done()
	sheet, err := importer.Read(body, httpapi.Query(c, "timezone"), httpapi.Query(c, "encoding"))
	if err != nil {
		return err
	}
	plan := importPlan{sheet: sheet}
	if plan.stored, err = s.catalog.Find(ctx, sheet.ActivityIDs()); err != nil {
		return err
	}
	tags := c.Get(fiber.HeaderIfMatch)
	if tags != "" && !listsTag(tags, plan.etag()) {
		return sale.Errorf(sale.CodePreconditionFailed, "an activity of the file has changed since the dry run; make another")
	}
	if err := s.foresee(ctx, &plan); err != nil {
		return err
	}
	if err := mode.check(plan.warnings); err != nil {
		return err
	}
	result, activities := sale.ImportResult{DryRun: mode.dryRun, Changes: plan.changes, Warnings: plan.warnings}, plan.previews
	if mode.dryRun {
		c.Set(fiber.HeaderETag, plan.etag())
	} else if activities, err = s.applyImport(ctx, &plan, tags != ""); err != nil {
		return err
	}
	if result.Data, err = s.catalog.Views(ctx, activities...); err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, result)
}

// admitFile waits for a turn to unpack a file.
func (s *Service) admitFile(ctx context.Context) (done func(), err error) {
	select {
	case s.imports <- struct{}{}:
		return func() { <-s.imports }, nil
	case <-ctx.Done():
		return nil, sale.Errorf(sale.CodeUnavailable, "other imports or uploads are under way")
	}
}

// before is an activity's stored definition, or nil.
func (p *importPlan) before(id string) *sale.Definition {
	if p.stored[id] == nil {
		return nil
	}
	return &p.stored[id].Spec.Definition
}

// etag covers the stored definitions of the file's activities, and the lack of them.
func (p *importPlan) etag() string {
	sum := sha256.New()
	for _, id := range slices.Sorted(slices.Values(p.sheet.ActivityIDs())) {
		sum.Write([]byte(id + " " + tagOf(p.stored[id]) + "\n"))
	}
	return fmt.Sprintf(`"%.12x"`, sum.Sum(nil))
}

func tagOf(activity *ledger.Activity) string {
	if activity == nil {
		return ""
	}
	return activity.Spec.ETag()
}

// foresee completes the plan, or returns the refusal that applying it would meet.
func (s *Service) foresee(ctx context.Context, plan *importPlan) error {
	definitions, warnings, err := plan.sheet.MergeAll(plan.before)
	if err != nil {
		return err
	}
	edits := make([]catalog.Edit, len(definitions))
	for n, definition := range definitions {
		edits[n] = replaceWith(definition)
	}
	forecasts, err := s.catalog.Foresee(ctx, plan.stored, edits...)
	if err != nil {
		return err
	}
	for n, forecast := range forecasts {
		next := definitions[n]
		if forecast.Err != nil {
			return plan.refusal(next.ID, forecast.Err, nil)
		}
		plan.previews, plan.changes = append(plan.previews, forecast.Activity), append(plan.changes, sale.Diff(plan.before(next.ID), next))
		warnings = append(warnings, forecast.Warnings...)
	}
	plan.warnings = importer.Bounded(warnings)
	return nil
}

// applyImport merges again under each activity's lock, so that an edit since the plan
// is kept. If asPlanned is set, such an edit fails that activity instead.
func (s *Service) applyImport(ctx context.Context, plan *importPlan, asPlanned bool) ([]*ledger.Activity, error) {
	var edits []catalog.Edit
	for _, id := range plan.sheet.ActivityIDs() {
		edit := catalog.Define(id, sale.SourcePush, func(current *sale.Definition) (sale.Definition, error) { return plan.sheet.Merge(id, current) })
		edits = append(edits, onlyIf(edit, changedSinceRead, func(current *ledger.Activity) bool { return !asPlanned || tagOf(current) == tagOf(plan.stored[id]) }))
	}
	var activities []*ledger.Activity
	var applied []string
	results := s.catalog.Apply(ledger.LoggedAs(ctx, staff.ImportActivity), edits...)
	for n, result := range results {
		if result.Err == nil {
			activities, applied = append(activities, result.Activity), append(applied, edits[n].ID)
		}
	}
	if failed := slices.IndexFunc(results, func(r catalog.Result) bool { return r.Err != nil }); failed >= 0 {
		return nil, plan.refusal(edits[failed].ID, results[failed].Err, applied)
	}
	return activities, nil
}

func (p *importPlan) refusal(id string, cause error, applied []string) error {
	code, detail := sale.CodeOf(cause), cause.Error()
	if code == "" {
		code, detail = sale.CodeUnavailable, "a server is not answering"
	}
	return sale.Errorf(code, "%s, activity %s: %s. Already applied: %s", p.sheet.Place(id, cause), id, detail, cmp.Or(strings.Join(applied, ", "), "none"))
}
