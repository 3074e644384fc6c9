package report

import (
	"fmt"
	"slices"
)

// The figures that are measured for two builds: the checkout and its base.
const (
	Wins          ID = "wins"
	WinsNginx     ID = "wins-nginx"
	SoldOut       ID = "sold-out"
	SoldOutCORS   ID = "sold-out-cors"
	ActivityReads ID = "activity-reads"
	LiveClaims    ID = "live-claims"
	Captchas      ID = "captchas"

	TenthP50    ID = "tenth-p50"
	TenthP99    ID = "tenth-p99"
	HalfP50     ID = "half-p50"
	HalfP99     ID = "half-p99"
	LonePayment ID = "lone-payment"

	SaleTime    ID = "sale"
	SaleClaimed ID = "sale-claimed"
	SalePaid    ID = "sale-paid"
)

// Base names the same figure for the base.
func (id ID) Base() ID { return id + "-base" }

// Speedup names how many times as fast as the base the checkout is.
func (id ID) Speedup() ID { return id + "-speedup" }

// Ceiling names the empty handler's rate in the same rounds.
func (id ID) Ceiling() ID { return id + "-ceiling" }

// Share names the rate divided by its ceiling.
func (id ID) Share() ID { return id + "-ratio" }

// CPU names a role's microseconds per operation.
func (id ID) CPU(role string) ID { return id + "-cpu-" + ID(role) }

// Load is the role of the load generator.
const Load = "load"

// roles are the columns of the CPU table.
var roles = []string{"node", "order-service", "coupon-sync", "redis", "rabbitmq", "mysql", "zookeeper", "nginx", Load}

type compared struct {
	id             ID
	title, unit    string
	share, speedup target
}

var comparedRates = []compared{
	{Wins, "Stored wins at one node", "/s", none, atLeast(1.25)},
	{WinsNginx, "Stored wins through nginx and three nodes", "/s", none, atLeast(1.2)},
	{SoldOut, "Sold-out answers", "/s", atLeast(0.9), none},
	{SoldOutCORS, "Sold-out answers with CORS", "/s", atLeast(0.9), none},
	{ActivityReads, "Reads of one activity", "/s", atLeast(0.85), none},
	{LiveClaims, "Reads of one's live claims", "/s", atLeast(0.3), none},
	{Captchas, "Captchas issued", "/s", atLeast(0.03), none},
}

var comparedTimes = []compared{
	{SaleTime, "A whole sale", "s", none, atLeast(3)},
	{SaleClaimed, "… until the last claim is answered", "s", none, none},
	{SalePaid, "… until the last winner reads confirmed", "s", none, none},
	{TenthP50, "p50 of a win at a tenth of the base's peak", "ms", none, atLeast(1)},
	{TenthP99, "p99 of a win at a tenth of the base's peak", "ms", none, atLeast(1)},
	{HalfP50, "p50 of a win at half of the base's peak", "ms", none, atLeast(1)},
	{HalfP99, "p99 of a win at half of the base's peak", "ms", none, atLeast(1)},
	{LonePayment, "p50 of a lone payment notice", "ms", none, atLeast(1)},
}

// Speedup is above 1 if the checkout did better, whether id is a rate or a time.
func Speedup(id ID, checkout, base float64) float64 {
	if slices.ContainsFunc(comparedTimes, func(c compared) bool { return c.id == id }) {
		return base / checkout
	}
	return checkout / base
}

// median is blank for a figure that was not measured.
func (r Results) median(id ID, unit string) string {
	if result, ok := r[id]; ok {
		return withUnit(result.Median(), unit)
	}
	return ""
}

func (r Results) comparedGrid(figures []compared) grid {
	g := grid{header: []string{"Measure", "Checkout", "Share", "Base", "Base's share", "Ceiling", "Speedup", "Target"}}
	for _, c := range figures {
		if _, ok := r[c.id]; !ok {
			continue
		}
		goal := r.verdict(c.id.Speedup(), c.speedup, "×")
		if c.share != none {
			goal = "share " + r.verdict(c.id.Share(), c.share, "")
		}
		g.rows = append(g.rows, []string{
			c.title, r.median(c.id, c.unit), r.median(c.id.Share(), ""), r.median(c.id.Base(), c.unit), r.median(c.id.Base().Share(), ""),
			r.median(c.id.Ceiling(), c.unit), r.withRange(c.id.Speedup(), "×"), goal,
		})
	}
	return g
}

// cpuGrid has a row for each build of each of the figures.
func (r Results) cpuGrid(figures []compared) grid {
	g := grid{header: slices.Concat([]string{"µs of CPU for each"}, roles, []string{"all"})}
	for _, c := range figures {
		for n, id := range []ID{c.id, c.id.Base()} {
			row, all := []string{[]string{c.title, "… with the base"}[n]}, 0.0
			for _, role := range roles {
				microseconds := r[id.CPU(role)].Median()
				row, all = append(row, fmt.Sprintf("%.1f", microseconds)), all+microseconds
			}
			if all > 0 {
				g.rows = append(g.rows, append(row, fmt.Sprintf("%.1f", all)))
			}
		}
	}
	return g
}
