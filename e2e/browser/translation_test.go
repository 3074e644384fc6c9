package browser

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

// speakingFiles are those whose phrases reach the console, but for neverShown.
var speakingFiles = []string{
	"coupon-sync/importer/*.go", "coupon-sync/import.go", "coupon-sync/upstream/*.go", "order-service/audit/*.go",
	"internal/formats/table/*.go", "internal/formats/codefile/*.go", "internal/formats/money/*.go", "internal/health/cluster.go",
	"internal/core/sale/allowance.go", "internal/core/sale/audience.go", "internal/core/sale/edit.go", "internal/core/sale/line.go",
	"internal/core/sale/own_codes.go", "internal/core/sale/pool.go", "internal/core/sale/release.go", "internal/core/sale/review.go",
	"internal/core/sale/validate.go", "internal/core/staff/key.go", "internal/core/message/*.go",
	"internal/core/draw/beacon/*.go", "coupon-sync/poller/entries.go", "coupon-sync/catalog/edit.go", "coupon-sync/catalog/apply.go",
}

var (
	englishPhrase = regexp.MustCompile(`\b[a-z]+ [a-z]+\b`)
	neverShown    = regexp.MustCompile(`<|^(the upstream|it has claims|its gate|its line|a chain's address|edits are not)|^(must be from| minor units|too large|enough rows)$`)
	formatVerb    = regexp.MustCompile(`%[.\d\[\]]*[a-z]`)
)

// phrasesIn returns a file's English strings, with stand-ins for what is formatted into them or joined to them.
func phrasesIn(t *testing.T, path string) (phrases []string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	require.NoError(t, err)
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			return types.ExprString(node.Fun) != "regexp.MustCompile"
		case *ast.BasicLit, *ast.BinaryExpr:
			if text := spelled(node); englishPhrase.MatchString(text) {
				phrases = append(phrases, text)
				return false
			}
		}
		return true
	})
	return phrases
}

func spelled(node ast.Node) string {
	if sum, ok := node.(*ast.BinaryExpr); ok && sum.Op == token.ADD {
		return spelled(sum.X) + spelled(sum.Y)
	}
	literal, ok := node.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return "7"
	}
	text, _ := strconv.Unquote(literal.Value)
	return formatVerb.ReplaceAllStringFunc(text, func(verb string) string {
		if strings.HasSuffix(verb, "q") {
			return `"7"`
		}
		return "7"
	})
}

func TestTheServersPhrasesHaveChinese(t *testing.T) {
	var phrases []string
	for _, pattern := range speakingFiles {
		paths, _ := filepath.Glob("../../" + pattern)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			if !strings.HasSuffix(path, "_test.go") {
				phrases = append(phrases, phrasesIn(t, path)...)
			}
		}
	}
	phrases = slices.DeleteFunc(phrases, neverShown.MatchString)
	require.Contains(t, phrases, "is not a number")
	p := newTab(t, deskWidth)
	p.open(harness.Shared(t).URL + "/console/?lang=zh")
	said := inModule[[]string](p, "console/details.js", call("Array.of", phrases...)+".map((phrase) => m.reworded(phrase))")
	english := slices.DeleteFunc(said, func(words string) bool { return !englishPhrase.MatchString(words) })
	assert.Empty(t, strings.Join(english, "\n"), "add these to web/assets/console/details-zh.js")

	const foreign = "dial tcp: lookup mysql: no such host"
	assert.Equal(t, foreign, inModule[string](p, "console/details.js", call("m.reworded", foreign)))
}

func TestTheServersRefusalsAreTranslated(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("rug", 100, 5), harness.Item("mat", 100, 5))
	order := c.Stored(t, c.Win(t, c.Open(t, definition).Items[0].ClaimURL, "ann"))
	path := "/admin/v1/activities/" + definition.ID
	edited := func(edit func(*sale.Definition)) *harness.Reply {
		changed := definition
		changed.Items = slices.Clone(changed.Items)
		edit(&changed)
		return c.Admin(t, http.MethodPut, path, changed)
	}
	p := newTab(t, deskWidth)
	p.open(c.URL + "/console/?lang=zh")
	for _, reply := range []*harness.Reply{
		c.Admin(t, http.MethodDelete, path, nil),
		c.Admin(t, http.MethodPost, path+"-gone/pause", nil),
		c.Admin(t, http.MethodPost, "/admin/v1/orders/"+order.ID.String()+"/refund", map[string]bool{"restock": true}),
		edited(func(d *sale.Definition) { d.Items = d.Items[1:] }),
		edited(func(d *sale.Definition) { d.Items[0].Stock = 0 }),
		edited(func(d *sale.Definition) { d.Items[1].ID = "rug" }),
		edited(func(d *sale.Definition) { d.Items[1].Pool = "rug" }),
		edited(func(d *sale.Definition) { d.Currency = "USD" }),
		edited(func(d *sale.Definition) { d.Items[1].Coupon = &sale.CouponTerms{Value: 1, ValidForSeconds: 1 << 30} }),
		edited(func(d *sale.Definition) { d.EndsAt = d.StartsAt }),
	} {
		require.NotEmpty(t, reply.Problem().Detail, reply)
		said := inModule[string](p, "console/messages.js", fmt.Sprintf("m.explain({code: %q, message: %q})", reply.Code(), reply.Problem().Detail))
		assert.NotRegexp(t, `[a-z]{4}|[a-z] [a-z]|\d{9}`, said)
	}
}

func TestAnImportsFaultsAreInTheAdminsLanguageAndNameTheSheetsColumns(t *testing.T) {
	c, id := harness.Shared(t), harness.NewID(t)
	p := openConsole(t, c)
	p.expectStatus(http.StatusBadRequest)
	p.goTo("#/import")
	p.upload(sheet(id, "Min spend", "199"))
	p.see(".notice.warning", "call it coupon_min_spend")

	p.click("button[lang]", "")
	p.see("h1", "导入")
	p.upload(sheet(id, "coupon_value,max_quantity", "is required,2.5"))
	p.see(".notice.error", "有误的单元格共 2 个")
	assert.Equal(t, []string{
		`第 2 行，max_quantity (K) 列："2.5" 须为整数`,
		`第 2 行，coupon_value (J) 列："is required" 不是数字`,
	}, p.textsOf("td"))
}
