// Package report judges the benchmarks' figures, keeps them, and draws the
// tables and the chart of docs/benchmarks.md from them.
package report

// ID names a figure in the results file.
type ID string

// The figures.
const (
	WinsPlain     ID = "wins-plain"
	WinsRuled     ID = "wins-ruled"
	RuledRatio    ID = "ruled-ratio"
	Baseline      ID = "sql"
	BaselinePool  ID = "sql-pool"
	BaselineRatio ID = "sql-ratio"
	ListedRatio   ID = "listed-ratio"
	SoldOutRedis  ID = "sold-out-redis"
	MarkSpread    ID = "mark-spread"

	WinsHS256  ID = "wins-hs256"
	WinsRS256  ID = "wins-rs256"
	WinsES256  ID = "wins-es256"
	RS256Ratio ID = "rs256-ratio"
	ES256Ratio ID = "es256-ratio"

	OrdersCeiling      ID = "orders-ceiling"
	Payments           ID = "payments"
	Cancellations      ID = "cancellations"
	Redemptions        ID = "redemptions"
	Reads              ID = "reads"
	PaymentsRatio      ID = "payments-ratio"
	CancellationsRatio ID = "cancellations-ratio"
	RedemptionsRatio   ID = "redemptions-ratio"
	ReadsRatio         ID = "reads-ratio"

	DropTime           ID = "drop-time"
	DropLag            ID = "drop-lag"
	DropMemory         ID = "drop-memory"
	TenfoldTime        ID = "tenfold-time"
	TenfoldMemory      ID = "tenfold-memory"
	TenfoldTimeRatio   ID = "tenfold-time-ratio"
	TenfoldMemoryRatio ID = "tenfold-memory-ratio"
	HolderBytes        ID = "holder-bytes"

	ReadSmall   ID = "read-small"
	ReadLarge   ID = "read-large"
	ReadRatio   ID = "read-ratio"
	NoticeSmall ID = "notice-small"
	NoticeLarge ID = "notice-large"
	NoticeRatio ID = "notice-ratio"

	ExpiryTime       ID = "expiry-time"
	ImportItems      ID = "import-items"
	ImportActivities ID = "import-activities"
	ExportTime       ID = "export-time"
	ExportGrowth     ID = "export-growth"
	ExportPeak       ID = "export-peak"
	RebuildTime      ID = "rebuild-time"
	RebuildStall     ID = "rebuild-stall"
	UpgradeTime      ID = "upgrade-time"

	MintedWins   ID = "minted-wins"
	OwnCodeWins  ID = "own-code-wins"
	OwnCodeRatio ID = "own-code-ratio"
	UploadRate   ID = "upload-rate"
	VoidTime     ID = "void-time"
	VoidStall    ID = "void-stall"
	WebhookTime  ID = "webhook-time"
	ReportTime   ID = "report-time"
	SearchTime   ID = "search-time"

	ReadersGrowth       ID = "readers-growth"
	ReadersFailedClaims ID = "readers-failed-claims"
)

type figure struct {
	id     ID
	title  string
	unit   string
	target target
}

// target is a bound on the median. The zero target is no bound.
type target struct {
	sign  string
	bound float64
	// everyRun holds each sample to the bound.
	everyRun bool
}

func atLeast(bound float64) target { return target{sign: "≥", bound: bound} }
func atMost(bound float64) target  { return target{sign: "≤", bound: bound} }
func below(bound float64) target   { return target{sign: "<", bound: bound} }

func (t target) always() target {
	t.everyRun = true
	return t
}

func (t target) metBy(result Result) bool {
	values := []float64{result.Median()}
	if t.everyRun {
		values = result.Samples
	}
	for _, v := range values {
		if t.sign == "≥" && v < t.bound || t.sign == "≤" && v > t.bound || t.sign == "<" && v >= t.bound {
			return false
		}
	}
	return true
}

type table struct {
	heading string
	figures []figure
}

var none target

var tables = []table{
	{"Claims", []figure{
		{RS256Ratio, "Stored wins with RS256 tokens, against HS256", "×", none},
		{ES256Ratio, "Stored wins with ES256 tokens, against HS256", "×", none},
		{RuledRatio, "Stored wins under a pool, an allowance and an audience, against none", "×", atLeast(0.85)},
		{SoldOutRedis, "Extra Redis commands per 1,000 sold-out answers", "", below(1)},
		{Baseline, "Wins with one SQL transaction each, the plain way", "/s", none},
		{BaselinePool, "… at its best number of connections", "", none},
		{BaselineRatio, "Stored wins against the plain way", "×", atLeast(5)},
		{ListedRatio, "Stored wins with 10,000 other activities, against none", "×", atLeast(0.9)},
		{MarkSpread, "From the last win until every node refuses", "ms", atMost(250).always()},
	}},
	{"Answering after the broker", answerFigures()},
	{"After the win", []figure{
		{OrdersCeiling, "Ceiling in the same rounds", "/s", none},
		{Payments, "Payment notices that confirm an order", "/s", none},
		{PaymentsRatio, "Payment notices against the ceiling", "×", atLeast(0.1)},
		{Cancellations, "Cancellations", "/s", none},
		{CancellationsRatio, "Cancellations against the ceiling", "×", atLeast(0.1)},
		{Redemptions, "Redemptions", "/s", none},
		{RedemptionsRatio, "Redemptions against the ceiling", "×", atLeast(0.1)},
		{Reads, "Reads of an order by its shopper", "/s", none},
		{ReadsRatio, "Reads against the ceiling", "×", atLeast(0.3)},
	}},
	{"Draws", drawFigures},
	{"A coupon drop", []figure{
		{DropTime, "100,000 coupons won and stored", "s", none},
		{DropLag, "From the last win until all are stored", "s", atMost(2).always()},
		{DropMemory, "Largest node during 100,000 coupons", "MiB", none},
		{TenfoldTime, "1,000,000 coupons won and stored", "s", none},
		{TenfoldMemory, "Largest node during 1,000,000 coupons", "MiB", none},
		{TenfoldTimeRatio, "Time for ten times the coupons", "×", atMost(12)},
		{TenfoldMemoryRatio, "A node's memory for ten times the coupons", "×", atMost(1.5)},
		{HolderBytes, "Redis memory per holder", "bytes", atMost(150)},
	}},
	{"Coupons and the books", []figure{
		{OwnCodeRatio, "Stored wins with the shop's own codes, against minted ones", "×", atLeast(0.8)},
		{UploadRate, "Own codes uploaded", "/s", none},
		{VoidTime, "Voiding 100,000 coupons while their sale sells", "s", atMost(5)},
		{VoidStall, "Slowest claim on that sale meanwhile", "ms", none},
		{WebhookTime, "100,000 events to a receiver that takes 50 ms", "s", atMost(30)},
		{ReportTime, "Report of 1,000,000 orders", "s", atMost(2)},
		{SearchTime, "Slowest search among 1,000,000 orders", "ms", atMost(100)},
	}},
	{"A large ledger and catalog", []figure{
		{ReadLarge, "Order read among 1,100,000 orders", "ms", none},
		{ReadRatio, "… against 100,000 orders", "×", atMost(2)},
		{NoticeLarge, "Payment notice among 1,100,000 orders", "ms", none},
		{NoticeRatio, "… against 100,000 orders", "×", atMost(2)},
		{ExpiryTime, "100,000 orders expired and back on sale", "s", atMost(10)},
		{ImportItems, "Import of 10,000 rows, as 100 activities", "s", atMost(10)},
		{ImportActivities, "Import of 10,000 rows, as 10,000 activities", "s", atMost(10)},
		{ReadersGrowth, "Memory that 300 slow readers of 20,000 items add to a node", "MiB", below(100).always()},
		{ReadersFailedClaims, "Claims that fail meanwhile", "", atMost(0).always()},
		{ExportTime, "CSV export of 1,000,000 orders", "s", none},
		{ExportGrowth, "Memory that the export adds to order-service", "MiB", below(100)},
		{ExportPeak, "All of order-service's memory during the export", "MiB", none},
		{RebuildTime, "Rebuild of a gate with 1,000,000 holders", "s", atMost(15)},
		{RebuildStall, "Slowest claim on another activity meanwhile", "ms", atMost(100)},
		{UpgradeTime, "Migration of 1,000,000 orders from version 1", "s", none},
	}},
}
