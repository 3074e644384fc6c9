package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestACopyMovesEveryTimeAndStartsAfresh(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	base := harness.Activity(t)
	startingIn := func(id string, shift time.Duration) sale.Definition {
		d := base
		d.ID, d.StartsAt, d.EndsAt, d.VisibleFrom = id, base.StartsAt.Add(shift), base.EndsAt.Add(shift), new(base.StartsAt.Add(shift-time.Hour))
		d.Items = []sale.Item{harness.Coupon("c", 2)}
		d.Items[0].Coupon.ExpiresAt = new(d.EndsAt.Add(48 * time.Hour))
		return d
	}
	original, want := startingIn(base.ID, 0), startingIn(harness.NewID(t), 7*24*time.Hour)
	storedWin(t, c, c.Open(t, original).Items[0], "alice")
	control(t, c, original.ID, "end")
	copyAs := func(of, id, startsAt string) *harness.Reply {
		return c.Admin(t, http.MethodPost, activityPath(of)+"/copy", map[string]string{"id": id, "starts_at": startsAt})
	}
	start := want.StartsAt.Format(time.RFC3339)

	twin := harness.Decode[sale.AdminActivity](t, copyAs(original.ID, want.ID, start).Require(t, http.StatusCreated))
	assert.Equal(t, want, twin.Definition())
	assert.Equal(t, sale.StateUpcoming, twin.State)
	assert.Equal(t, sale.Counts{Available: 2}, twin.Items[0].Counts)
	assert.Equal(t, original, c.Activity(t, original.ID).Definition())

	copyAs(original.ID, want.ID, start).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	copyAs(harness.NewID(t), harness.NewID(t), start).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	copyAs(original.ID, "no spaces", start).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	for _, bad := range []string{"", "2027-01-10T10:00:00", "9000-01-01T00:00:00Z"} {
		assert.Contains(t, copyAs(original.ID, harness.NewID(t), bad).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid).Detail, "starts_at")
	}

	past := map[string]string{"id": harness.NewID(t), "starts_at": "2020-01-10 10:00:00+0800"}
	c.Admin(t, http.MethodPost, activityPath(original.ID)+"/copy?strict=true", past).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	over := harness.Decode[sale.PutResult](t, c.Admin(t, http.MethodPost, activityPath(original.ID)+"/copy", past))
	assert.Equal(t, time.Date(2020, 1, 10, 2, 0, 0, 0, time.UTC), over.StartsAt)
	assert.Contains(t, fmt.Sprint(over.Warnings), sale.WarnAlreadyOver)
	assert.Contains(t, c.CLI(t, "activity", "copy", original.ID, harness.NewID(t), "--starts-at", "2020-01-10T10:00:00Z").Stderr, "already_over")

	want.ID = harness.NewID(t)
	assert.Contains(t, c.CLI(t, "activity", "copy", original.ID, want.ID, "--starts-at", start).Output(t), want.ID)
	assert.Equal(t, want, c.Activity(t, want.ID).Definition())
}
