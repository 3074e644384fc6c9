package conformance_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/staff"
	"flashsale/internal/httpapi/openapi"
	"flashsale/internal/httpapi/openapi/conformance"
)

func TestTheManualListsTheSameRoutesAndCodes(t *testing.T) {
	checker, err := conformance.New()
	require.NoError(t, err)
	page, err := os.ReadFile("../../../../docs/api.md")
	require.NoError(t, err)

	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([A-Z]+ /.*?)` \\|").FindAllSubmatch(page, -1) {
		listed = append(listed, string(row[1]))
	}
	assert.ElementsMatch(t, checker.Routes(), listed)
	for _, code := range checker.Document.Components.Schemas["Problem"].Value.Properties["code"].Value.Enum {
		assert.Regexp(t, fmt.Sprintf("(?m)^\\| \\d{3} \\|[^|]*`%s`", code), string(page))
	}
}

func TestTheManualListsEachAdminRouteUnderItsRoles(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/api.md")
	require.NoError(t, err)
	for section := range strings.SplitSeq(string(page), "\n### ") {
		heading, _, _ := strings.Cut(strings.ToLower(section), "\n")
		named := slices.DeleteFunc(slices.Clone(staff.Roles), func(role staff.Role) bool { return !strings.Contains(heading, string(role)) })
		for _, row := range regexp.MustCompile("(?m)^\\| `([A-Z]+) (/admin/.*?)`").FindAllStringSubmatch(section, -1) {
			assert.ElementsMatch(t, openapi.InputsOf(row[1], row[2]).Roles, named, row[0])
		}
	}
}
