package money_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/formats/money"
)

func TestMajorAndMinorUnits(t *testing.T) {
	for _, c := range []struct {
		major, currency string
		minor           int64
	}{
		{"499.00", "CNY", 49900},
		{"0.05", "usd", 5},
		{"-0.29", "EUR", -29},
		{"200", "JPY", 200},
		{"1.234", "KWD", 1234},
		{"0.001", "IQD", 1},
		{"15000.00", "IDR", 1500000},
		{"1.50", "ZZZ", 150},
		{"92233720368547758.07", "USD", math.MaxInt64},
		{"-92233720368547758.08", "USD", math.MinInt64},
	} {
		minor, err := money.Parse(c.major, c.currency)
		require.NoError(t, err)
		assert.Equal(t, c.minor, minor)
		assert.Equal(t, c.major, money.Format(c.minor, c.currency))
	}
}

func TestParseFillsAndDropsZeros(t *testing.T) {
	for _, major := range []string{"2.4", "2.40", "02.4000"} {
		minor, err := money.Parse(major, "EUR")
		require.NoError(t, err)
		assert.EqualValues(t, 240, minor)
	}
}

func TestParseNeverRounds(t *testing.T) {
	for major, cause := range map[string]string{
		"2.5":                  "0 decimal places of JPY",
		"1e3":                  "not an amount",
		"":                     "not an amount",
		"99999999999999999999": "too large",
	} {
		_, err := money.Parse(major, "jpy")
		assert.ErrorContains(t, err, cause)
	}
}

func TestUnusualDigits(t *testing.T) {
	unusual := money.UnusualDigits()
	assert.Equal(t, 3, unusual["BHD"])
	assert.Contains(t, unusual, "KRW")
	assert.NotContains(t, unusual, "USD")
	assert.False(t, money.Known("ZZZ"))
}

func TestSigns(t *testing.T) {
	for sign, currency := range map[string]string{"¥": "CNY", "元": "CNY", "eur": "EUR", "€": "EUR", "$": "HKD", "HK$": "HKD", "kr.": "DKK",
		"kr": "ISK", "zł": "PLN", "Ksh": "KES", "RON": "RON", "lei": "RON", "Lekë": "ALL", "ден.": "MKD", "S/": "PEN"} {
		assert.True(t, money.IsSign(sign, currency), sign)
		assert.False(t, money.IsSign(sign, "GBP"), sign)
	}
}
