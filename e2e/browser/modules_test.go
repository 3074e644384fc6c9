package browser

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/formats/money"
)

// inModule evaluates an expression with one of the pages' modules as m.
func inModule[T any](p *tab, module, expression string) T {
	p.t.Helper()
	return evaluate[T](p, fmt.Sprintf(`import(new URL("../%s", document.scripts[0].src)).then((m) => %s)`, module, expression))
}

func TestMoneyIsWhatTheServerMakesOfIt(t *testing.T) {
	p := openShop(t, harness.Shared(t).URL, "")
	for _, currency := range []string{"CNY", "JPY", "KWD", "IQD", "IDR", "ZZZ"} {
		for _, minor := range []int64{0, 5, 29, 100, 49900, 1<<53 - 1} {
			major := money.Format(minor, currency)
			assert.Equal(t, major, inModule[string](p, "shared/money.js", fmt.Sprintf("m.majorUnits(%d, %q)", minor, currency)))
			assert.Equal(t, minor, inModule[int64](p, "shared/money.js", call("m.minorUnits", major, currency)))
		}
	}
	for _, inexact := range []string{"", "1.001", "-1", "1e3", "1,5", "90071992547409.92"} {
		assert.Nil(t, inModule[*int64](p, "shared/money.js", call("m.minorUnits", inexact, "USD")), inexact)
	}
	assert.Equal(t, "$90,071,992,547,409.91", inModule[string](p, "shared/money.js", `m.formatMoney(2 ** 53 - 1, "USD")`))
}

func TestASalesBadgeIsWhatShoppersMeet(t *testing.T) {
	p := openConsole(t, harness.Shared(t))
	for want, states := range map[string]string{
		"Drawing": "paused drawing", "On sale": "sold_out open", "All reserved": "sold_out all_held", "Paused": "paused", "Sold out": "ended sold_out", "Ended": "ended",
	} {
		open := fmt.Sprintf(`{state: "open", items: %q.split(" ").map((state) => ({state}))}`, states)
		assert.Equal(t, want, inModule[string](p, "console/sale-facts.js", "m.saleBadges("+open+")[0].props.children"), states)
	}
}

func TestRatesSurviveRestartsAndLateReports(t *testing.T) {
	p := openShop(t, harness.Shared(t).URL, "")
	wins := inModule[[]float64](p, "console/rates.js", `{
		const meter = new m.RateMeter();
		const node = (id, second, won) =>
			({id, stats: {at: new Date(second * 1000).toISOString(), outcomes: {won}, latency_bounds_ms: [1], latency_counts: [won, 0]}});
		return [
			[node("a", 0, 5000), node("b", 0, 9000), {id: "no node"}],
			[node("a", 1, 5100), node("b", 2, 9100)],
			[node("a", 2, 5300), node("b", 2, 9100)],
			[node("a", 3, 5400), node("b restarted", 3, 7)],
			[node("a", 3, 5400), node("b restarted", 7, 47)],
		].map((members, n) => meter.measure(members, n < 4 ? n * 1000 : 7000).outcomes.get("won") ?? 0);
	}`)
	assert.Equal(t, []float64{0, 150, 250, 100, 10}, wins)

	percentiles := inModule[[]*float64](p, "console/rates.js",
		`[...[0.25, 0.625, 1].map((share) => m.percentile(new Map([[10, 2], [2, 4], [Infinity, 2]]), share)), m.percentile(new Map([[2, 0]]), 0.5)]`)
	assert.Equal(t, []*float64{new(1.0), new(6.0), new(10.0), nil}, percentiles)
}
