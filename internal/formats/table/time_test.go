package table

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// readEnd reads the first cell as the end of something, among the others.
func readEnd(t *testing.T, zoneName string, cells ...string) (string, error) {
	t.Helper()
	zone, err := time.LoadLocation(zoneName)
	require.NoError(t, err)
	moment, err := column(',', cells...).Times(0).End(Cell{Text: cells[0]}, zone)
	return moment.Format(time.RFC3339Nano), err
}

func TestTimeSpellings(t *testing.T) {
	for _, text := range []string{
		"2027-01-15 14:00", "2027-01-15T14:00:00", "2027-01-15 14:00:00.000", "2027/1/15 14:00", "2027.01.15 14:00", "'2027-01-15  14:00",
		"2027-01-15T14:00:00+08:00", "2027-01-15T06:00:00Z", "2027-01-15 11:30 +0530", "2027-01-15 11:30 +530", "2027-01-15 01:00:00-05",
		"2027-01-15 06:00 UTC", "2027-01-15 14:00 GMT+8", "2027-01-15 17:00 UTC+11", "2027-01-15 06:00:00 +0000 UTC", "20270115T060000Z",
		"15/01/2027 14:00", "1/15/2027 2:00 PM", "1/15/27 14:00", "15/1/27 14:00", "15.01.2027 14:00", "15.1.2027, 14.00 Uhr", "15-01-2027 14h00",
		"15 Jan 2027 14:00", "15-Jan-27 14:00", "Jan 15, 2027 2:00\u202fPM", "January 15th, 2027 at 2pm", "Friday, 15 January 2027 2 p.m.",
		"Fri, 15 Jan 2027 06:00:00 GMT", "2027-Jan-15 14:00", "2027年1月15日 14:00", "2027年1月15日14时00分", "2027年1月15日 星期五 下午2点",
		"2027/1/15 下午2:00", "2027/1/15 2:00 下午", "２０２７－０１－１５　１４：００",
	} {
		got, err := readEnd(t, "Asia/Shanghai", text)
		if assert.NoError(t, err, text) {
			assert.Equal(t, "2027-01-15T06:00:00Z", got, text)
		}
	}
}

func TestClockEdges(t *testing.T) {
	for text, want := range map[string]string{
		"2027-01-15 12:00 AM":    "2027-01-15T00:00:00Z",
		"2027-01-15 12:30 PM":    "2027-01-15T12:30:00Z",
		"2027-01-31 24:00":       "2027-02-01T00:00:00Z",
		"2027-01-15 10:00:01.25": "2027-01-15T10:00:01.25Z",
		"3/3/2027 0:00":          "2027-03-03T00:00:00Z",
		"01.02.2027 10:00":       "2027-02-01T10:00:00Z",
	} {
		got, err := readEnd(t, "UTC", text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got)
	}
}

func TestDoubtfulTimesAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"2027-01-15":           "date with no time",
		"15.01.2027":           "date with no time",
		"15 January 27":        "date with no time",
		"01/02/2027 10:00":     "could be 1 February 2027 or 2 January 2027",
		"26/01/27 10:00":       "could be 26 January 2027 or 27 January 2026",
		"2027-03-28 02:30":     "does not exist in Europe/Berlin",
		"2027-10-31 02:30":     "add the offset +02:00 or +01:00",
		"46402.4166666667":     "count of days or seconds",
		"2027-02-30 10:00":     "is not a date and time",
		"2027-01-15 25:00":     "is not a date and time",
		"2027-01-15 13:00 AM":  "is not a date and time",
		"2027-01-15 10:00 CST": "is not a date and time",
		"Jan 15 10:00":         "is not a date and time",
		"10:00":                "is not a date and time",
	} {
		_, err := readEnd(t, "Europe/Berlin", text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestOtherCellsDecideTheOrderOfDayAndMonth(t *testing.T) {
	for other, want := range map[string]string{"13/02/2027": "2027-02-01T10:00:00Z", "02/13/2027 9:00": "2027-01-02T10:00:00Z"} {
		got, err := readEnd(t, "UTC", "01/02/2027 10:00", other, "2027/05/06")
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, others := range [][]string{{"13/02/2027", "02/13/2027"}, {"13.02.2027"}} {
		_, err := readEnd(t, "UTC", append([]string{"01/02/2027 10:00"}, others...)...)
		assert.ErrorContains(t, err, "is ambiguous")
	}
}

func TestADateAloneStartsAtMidnightInTheZone(t *testing.T) {
	start, err := column(',').Times().Start(Cell{Text: "2027-01-15"}, time.FixedZone("", 3600))
	require.NoError(t, err)
	assert.Equal(t, "2027-01-14T23:00:00Z", start.Format(time.RFC3339))

	_, err = column(',').Times().Start(Cell{Text: "2027-01-15 10:00"}, nil)
	assert.ErrorIs(t, err, ErrNoZone)
}

func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2027-01-15T14:00:00+08:00", "1/15/27 2 pm", "2027年1月15日 下午2点", "Fri, 15 Jan 2027 06:00:00 GMT"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := readEnd(t, "UTC", text)
		if exact, parseErr := time.Parse(time.RFC3339, text); err == nil && parseErr == nil {
			require.Equal(t, exact.UTC().Format(time.RFC3339Nano), got)
		}
	})
}
