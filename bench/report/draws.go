package report

// The figures of draws.
const (
	Entries         ID = "entries"
	EntriesRatio    ID = "entries-ratio"
	EntryReads      ID = "entry-reads"
	EntryReadsRatio ID = "entry-reads-ratio"
	SmallDrawTime   ID = "small-draw-time"
	DrawTime        ID = "draw-time"
	DrawTimeRatio   ID = "draw-time-ratio"
	DrawGrowth      ID = "draw-growth"
	EntryBytes      ID = "entry-bytes"
)

var drawFigures = []figure{
	{Entries, "Stored entries, straight at one node", "/s", none},
	{EntriesRatio, "Stored entries against the ceiling", "×", atLeast(0.35)},
	{EntryReads, "Shoppers reading their entries as the result arrives", "/s", none},
	{EntryReadsRatio, "Those reads against the ceiling", "×", atLeast(0.3)},
	{SmallDrawTime, "From the start until 1,000 of 100,000 entries have orders", "s", none},
	{DrawTime, "From the start until 10,000 of 1,000,000 entries have orders", "s", atMost(30)},
	{DrawTimeRatio, "Time for ten times the draw", "×", atMost(12)},
	{DrawGrowth, "Most memory that the large draw adds to a service", "MiB", atMost(200)},
	{EntryBytes, "Redis memory per entry, once drawn", "bytes", atMost(200)},
}
