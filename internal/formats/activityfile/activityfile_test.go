package activityfile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/activityfile"
)

const (
	oneJSON = `{"id": "007", "title": "冬季", "starts_at": "2027-01-10T10:00:00+08:00", "ends_at": "2027-01-10T03:00:00Z",
		"currency": "CNY", "items": [{"id": "1e3", "title": "1.50", "price": 49900, "stock": 10}]}`
	oneYAML = `# A sale.
id: 007
title: 冬季
starts_at: 2027-01-10T10:00:00+08:00
ends_at: 2027-01-10 11:00:00 +08:00
visible_from:
currency: CNY
items:
  - {id: 1e3, title: 1.50, price: 49_900, stock: 010}
`
)

func read(content, id string) ([]sale.Definition, error) {
	activities, err := activityfile.Read("-", activityfile.Detect("-", []byte(content)), []byte(content), id)
	var definitions []sale.Definition
	for _, activity := range activities {
		definitions = append(definitions, activity.Definition)
	}
	return definitions, err
}

func TestALoneActivityWithNoIDIsCalledAfterItsFile(t *testing.T) {
	nameless := strings.Replace(oneJSON, `"id": "007",`, "", 1)
	for _, test := range []struct{ name, content, want string }{
		{"plans/winter.json", nameless, "winter"},
		{"winter.json", oneJSON, "007"},
		{"-", nameless, ""},
		{"winter (1).json", nameless, ""},
		{"winter.json", "[" + nameless + "," + nameless + "]", ""},
	} {
		definitions, err := activityfile.Read(test.name, activityfile.JSON, []byte(test.content), "")
		if test.want == "" {
			assert.ErrorContains(t, err, "id: is required", test.name)
		} else if assert.NoError(t, err, test.name) {
			assert.Equal(t, test.want, definitions[0].ID)
		}
	}
}

func TestTheTextsOfRulesAreReadAsWrittenInYAML(t *testing.T) {
	got, err := read(oneYAML+`  - {id: b, price: 0, sku: 0012345, pool: 01, audience: {claim: 1, any_of: [007, 1_0, True], label: 2027}}
pools: [{id: 01, stock: 1}]`, "")
	require.NoError(t, err)
	item := got[0].Items[1]
	assert.Equal(t, []string{"0012345", "01"}, []string{item.SKU, item.Pool})
	assert.Equal(t, &sale.Audience{Claim: "1", AnyOf: []string{"007", "1_0", "true"}, Label: "2027"}, item.Audience)
}

func TestEverySpellingGivesTheSameActivity(t *testing.T) {
	want := sale.Definition{ID: "007", Header: sale.DefaultHeader(),
		Items: []sale.Item{{ID: "1e3", Title: "1.50", Price: 49900, Stock: 10, MaxQuantity: 1}}}
	want.Title, want.Currency = "冬季", "CNY"
	want.StartsAt = time.Date(2027, 1, 10, 2, 0, 0, 0, time.UTC)
	want.EndsAt = want.StartsAt.Add(time.Hour)

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(oneJSON)
	require.NoError(t, err)
	indented := strings.ReplaceAll(oneYAML, "\n", "\n  ")
	for name, content := range map[string]string{
		"JSON":             oneJSON,
		"JSON list":        "[" + oneJSON + "]",
		"JSON page":        `{"data": [` + oneJSON + `], "next": null}`,
		"JSON with a BOM":  "\ufeff" + oneJSON,
		"JSON in UTF-16":   utf16,
		"YAML":             oneYAML,
		"YAML with floats": strings.Replace(oneYAML, "010", "10.0", 1),
		"YAML list":        "- " + indented,
		"YAML page":        "data:\n- " + indented,
		"YAML on Windows":  "\ufeff" + strings.ReplaceAll(oneYAML, "\n", "\r\n"),
		"YAML documents":   "---\n" + oneYAML + "---\n",
	} {
		got, err := read(content, "")
		require.NoError(t, err, name)
		assert.Equal(t, []sale.Definition{want}, got, name)
	}
}

func TestAnchorsAndMerges(t *testing.T) {
	got, err := read(oneYAML+"  - &shoe {id: a, price: 1, stock: &n 017}\n  - {<<: *shoe, id: *n}\n", "")
	require.NoError(t, err)
	assert.Equal(t, sale.Item{ID: "017", Title: "017", Price: 1, Stock: 17, MaxQuantity: 1}, got[0].Items[2])
}

func TestAnchorsThatSwellAreRefused(t *testing.T) {
	laughs := "id: &a0 [x, x]\n"
	for n := 1; n < 9; n++ {
		laughs += fmt.Sprintf("f%d: &a%[1]d [%s]\n", n, strings.Repeat(fmt.Sprintf("*a%d, ", n-1), 20))
	}
	long := oneYAML + "  - {id: a, description: &long " + strings.Repeat("x", 100_000) + "}\n" + strings.Repeat("  - {description: *long}\n", 3000)
	for _, content := range []string{long, laughs} {
		_, err := read(content, "")
		assert.ErrorContains(t, err, "its anchors expand to over 32 MiB")
	}
}

func TestTheIDFlagNamesOrRenamesOneActivity(t *testing.T) {
	for _, content := range []string{oneYAML, strings.Replace(oneJSON, `"id": "007",`, "", 1)} {
		got, err := read(content, "copy")
		require.NoError(t, err)
		assert.Equal(t, "copy", got[0].ID)
	}
	_, err := read(oneYAML+"---\n"+oneYAML, "copy")
	require.ErrorContains(t, err, "this has 2")
}

func TestMistakesAreNamed(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(oneYAML, from, to, 1) }
	for content, want := range map[string]string{
		edit("49_900", "499.00"):              "money is in minor units, with no decimal mark, so write 499.00 CNY as 49900",
		edit("title: ", "title:\u00a0"):       "line 3: YAML takes the character U+00A0 (a no-break space)",
		edit("  - {", "\u00a0\u00a0- {"):      "line 9: YAML takes the character U+00A0",
		edit("  - {", "\t- id: a\n  - {"):     "line 9: YAML takes the character U+0009 (a tab)",
		edit("currency: ", "currency："):       "line 7: YAML takes the character U+FF1A",
		"```yaml\n" + oneYAML + "```\n":       "line 1: ``` is a Markdown fence",
		"```json\n" + oneJSON + "\n```\n":     "line 1: ``` is a Markdown fence",
		edit("010", "0x10"):                   "items[0].stock: must be a whole number",
		edit(" +08:00", ""):                   "ends_at: must be an RFC 3339 time with an offset",
		edit(" 11:00:00 +08:00", ""):          "ends_at: must be an RFC 3339 time with an offset",
		edit("stock", "stok"):                 "items[0].stok: is not a known field",
		edit("id: 007\n", ""):                 "id: is required",
		oneYAML + "title: again\n":            `line 10: mapping key "title" already defined`,
		oneYAML + "---\n" + oneYAML:           `activity 2: id: "007" is used twice`,
		"id: &loop [*loop]":                   "contains itself",
		"[\n" + `{"id": "a"},` + "\n" + "]\n": "line 3: not JSON",
		"[3]":                                 "must be an object",
		`{"data": []}`:                        "no activity",
	} {
		_, err := read(content, "")
		require.ErrorContains(t, err, want)
		assert.Equal(t, sale.CodeInvalid, sale.CodeOf(err), want)
	}
}

func TestSheetsAreLeftToTheServer(t *testing.T) {
	for name, content := range map[string]string{
		"sale.CSV": "[draft] plan\nactivity_id,item_id", "-": "Plan: winter\nactivity_id;item_id", "sale": "PK\x03\x04",
	} {
		assert.Equal(t, activityfile.Sheet, activityfile.Detect(name, []byte(content)), name)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(oneJSON)
	f.Add(oneYAML)
	f.Add("")
	f.Fuzz(func(t *testing.T, content string) {
		for _, format := range []activityfile.Format{activityfile.JSON, activityfile.YAML} {
			if got, err := activityfile.Read("-", format, []byte(content), ""); err != nil {
				assert.Equal(t, sale.CodeInvalid, sale.CodeOf(err))
			} else {
				assert.NotEmpty(t, got)
			}
		}
	})
}
