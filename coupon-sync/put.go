package couponsync

import (
	"cmp"
	"strings"

	"github.com/gofiber/fiber/v2"

	"flashsale/coupon-sync/catalog"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

// applyMode is how a PUT or an import is to be applied.
type applyMode struct{ dryRun, strict bool }

func readApplyMode(c *fiber.Ctx) (applyMode, error) {
	dryRun, dryRunErr := httpapi.QueryBool(c, "dry_run")
	strict, strictErr := httpapi.QueryBool(c, "strict")
	return applyMode{dryRun != nil && *dryRun, strict != nil && *strict}, cmp.Or(dryRunErr, strictErr)
}

func (m applyMode) check(warnings []sale.Warning) error {
	if !m.strict {
		return nil
	}
	return sale.RefuseWarnings(warnings)
}

func (s *Service) putActivity(c *fiber.Ctx) error {
	ctx, id := c.UserContext(), activityID(c)
	mode, modeErr := readApplyMode(c)
	body, bodyErr := httpapi.Body(c, httpapi.AdminBodyLimit)
	if err := cmp.Or(sale.CheckID("id", id), modeErr, bodyErr); err != nil {
		return err
	}
	definition, err := sale.ParseDefinition(id, body)
	if err != nil {
		return err
	}
	edit := ifNoneMatch(c, ifMatch(c, replaceWith(definition)))
	stored, err := s.catalog.Find(ctx, []string{id})
	if err != nil {
		return err
	}
	forecasts, err := s.catalog.Foresee(ctx, stored, edit)
	if err != nil {
		return err
	}
	// An ordinary PUT leaves the verdict to the gate, which also knows the edits that are under way.
	forecast := forecasts[0]
	if forecast.Err != nil && (mode.dryRun || mode.strict) {
		return forecast.Err
	}
	warnings := append([]sale.Warning{}, forecast.Warnings...)
	for _, warning := range sale.IgnoredFields(body, specOf(stored[id])) {
		warning.ActivityID = id
		warnings = append(warnings, warning)
	}
	if err := mode.check(warnings); err != nil {
		return err
	}
	result := catalog.Result{Activity: forecast.Activity}
	if !mode.dryRun {
		result = s.catalog.Apply(ctx, edit)[0]
	}
	view, err := s.view(c, result)
	if err != nil {
		return err
	}
	status := fiber.StatusOK
	if mode.dryRun {
		c.Response().Header.Del(fiber.HeaderETag) // Nothing with that tag is stored.
	} else if result.Action == sale.ActionCreate {
		c.Location("/admin/v1/activities/" + id)
		status = fiber.StatusCreated
	}
	return httpapi.JSON(c, status, sale.PutResult{AdminActivity: view, Warnings: warnings})
}

func replaceWith(definition sale.Definition) catalog.Edit {
	return catalog.Define(definition.ID, sale.SourcePush, func(*sale.Definition) (sale.Definition, error) { return definition, nil })
}

func specOf(activity *ledger.Activity) *sale.Spec {
	if activity == nil {
		return nil
	}
	return activity.Spec
}

// listsTag reports whether an If-Match or If-None-Match header has the tag, or *.
func listsTag(header, tag string) bool {
	for listed := range strings.SplitSeq(header, ",") {
		// A compressing proxy weakens the tag, but the definition is the same.
		if listed = strings.TrimPrefix(strings.TrimSpace(listed), "W/"); listed == "*" || listed == tag {
			return true
		}
	}
	return false
}

// onlyIf makes an edit depend on a condition, which is checked under the activity's lock.
func onlyIf(edit catalog.Edit, otherwise string, holds func(current *ledger.Activity) bool) catalog.Edit {
	change := edit.Change
	edit.Change = func(current *ledger.Activity) (sale.Spec, error) {
		if !holds(current) {
			return sale.Spec{}, sale.Errorf(sale.CodePreconditionFailed, "%s", otherwise)
		}
		return change(current)
	}
	return edit
}

const changedSinceRead = "the activity has changed since it was read; read it again"

func ifMatch(c *fiber.Ctx, edit catalog.Edit) catalog.Edit {
	tags := c.Get(fiber.HeaderIfMatch)
	return onlyIf(edit, changedSinceRead, func(current *ledger.Activity) bool {
		return tags == "" || current != nil && listsTag(tags, current.Spec.ETag())
	})
}

func ifNoneMatch(c *fiber.Ctx, edit catalog.Edit) catalog.Edit {
	tags := c.Get(fiber.HeaderIfNoneMatch)
	return onlyIf(edit, "an activity with this id exists already", func(current *ledger.Activity) bool {
		return tags == "" || current == nil || !listsTag(tags, current.Spec.ETag())
	})
}
