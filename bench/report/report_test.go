package report

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const repository = "../.."

func read(t *testing.T, root, file string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, file))
	require.NoError(t, err)
	return string(content)
}

func copyOf(t *testing.T, files ...string) string {
	t.Helper()
	root := t.TempDir()
	for _, file := range files {
		require.NoError(t, write(filepath.Join(root, file), read(t, repository, file)))
	}
	return root
}

func TestVerdicts(t *testing.T) {
	results := Results{
		Wins.Speedup():          {Samples: []float64{0.1, 1.25, 1.3}},
		Captchas.Share():        {Samples: []float64{0.02}},
		Captchas.Base().Share(): {Samples: []float64{0.003}},
		ListedRatio:             {Samples: []float64{0.8, 0.99}},
		HalfP99.Speedup():       {Samples: []float64{Speedup(HalfP99, 11, 10)}},
		MarkSpread:              {Samples: []float64{3, 4, 251}},
		ExpiryTime:              {Samples: []float64{3, 10, 30}},
		Wins:                    {Samples: []float64{1}},
	}
	assert.ElementsMatch(t, []string{"listed-ratio", "captchas-ratio", "half-p99-speedup", "mark-spread"}, results.Missed())
}

func TestRecordMergesAndRedraws(t *testing.T) {
	root := t.TempDir()
	_, err := Record(root, Results{Wins: {Samples: []float64{1}}, HolderBytes: {Samples: []float64{151.26}}})
	require.NoError(t, err)
	_, err = Record(root, Results{Wins: {Samples: []float64{12345, 11000, 19000}}, WinsNginx.CPU("redis"): {Samples: []float64{4.26}}})
	require.NoError(t, err)

	page := read(t, root, pageFile)
	assert.Contains(t, page, "| Stored wins at one node | 12,300/s | ≥ 1.25× |")
	assert.Contains(t, page, "| Redis memory per holder | 151 bytes | ≤ 150 bytes, MISSED |")
	assert.Contains(t, page, "| Stored wins through nginx and three nodes | 0.0 | 0.0 | 0.0 | 4.3 |")
	var chart struct {
		Texts []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(read(t, root, chartFile)), &chart))
	assert.Contains(t, chart.Texts, "12,300")
}

func TestDocsShowTheRecordedResults(t *testing.T) {
	root := copyOf(t, ResultsFile)
	_, err := Record(root, nil)
	require.NoError(t, err)
	for _, file := range []string{pageFile, chartFile} {
		assert.Equal(t, read(t, root, file), read(t, repository, file), "run: go run ./bench report")
	}
}
