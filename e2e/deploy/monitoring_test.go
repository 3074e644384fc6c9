package deploy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/stacktest"
)

// scrape returns the services' own series, spelt as in a query, with each one's role.
func (s *site) scrape(t *testing.T, all services) map[string]string {
	t.Helper()
	series := map[string]string{}
	for role, service := range all {
		parser := expfmt.NewTextParser(model.LegacyValidation)
		families, err := parser.TextToMetricFamilies(bytes.NewReader(s.Get(t, service.URL+"/metrics").Require(t, http.StatusOK).Body))
		require.NoError(t, err)
		for name, family := range families {
			if strings.HasPrefix(name, "go_") || strings.HasPrefix(name, "process_") {
				continue
			}
			assert.Regexp(t, "^flashsale_", name)
			for _, metric := range family.GetMetric() {
				one := model.Metric{model.MetricNameLabel: model.LabelValue(name)}
				for _, label := range metric.GetLabel() {
					one[model.LabelName(label.GetName())] = model.LabelValue(label.GetValue())
				}
				series[one.String()] = role
			}
		}
	}
	return series
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Join(match[1:], " "))
	}
	return found
}

func TestMonitoring(t *testing.T) {
	s := newSite(t)
	all := s.start(t, "FLASHSALE_LOG_LEVEL=debug")
	var atStart map[string]string
	stacktest.Eventually(t, "every server to be reached", func() bool {
		atStart = s.scrape(t, all)
		return !regexp.MustCompile(`said="[^"]`).MatchString(fmt.Sprint(atStart))
	})

	shop := s.open(t, harness.Activity(t, harness.Item("shoe", 49900, 2)))
	claimURL := shop.Items[0].ClaimURL
	s.Pay(t, harness.Payment(s.buy(t, claimURL, "alice")))
	for _, path := range []string{claimURL, claimURL + "-wrong", strings.Replace(claimURL, "/shoe/", "/unknown/", 1)} {
		s.Claim(t, path, "alice")
	}
	s.Get(t, claimURL)
	s.Do(t, harness.Request{Method: http.MethodPost, Path: claimURL, Token: s.AdminToken}).Require(t, http.StatusUnauthorized)
	s.As(t, "bob", http.MethodPost, claimURL, strings.Repeat(" ", 5000)).Require(t, http.StatusRequestEntityTooLarge)

	t.Run("traffic adds no series", func(t *testing.T) {
		require.ElementsMatch(t, slices.Collect(maps.Keys(atStart)), slices.Collect(maps.Keys(s.scrape(t, all))))
	})
	t.Run("the alerts' series exist from the start", func(t *testing.T) {
		named := matches(`(flashsale_\w+(?:\{.*?\})?)`, readFile(t, s.work, "deploy/prometheus/alerts.yml"))
		require.NotEmpty(t, named)
		exposed := slices.Collect(maps.Keys(atStart))
		require.Subset(t, append(exposed, matches(`(flashsale_\w+)`, fmt.Sprint(exposed))...), named)
	})
	t.Run("the manual lists every metric", func(t *testing.T) {
		exposed := map[string]bool{}
		for series, role := range atStart {
			name, _, _ := strings.Cut(series, "{")
			if name == "flashsale_server_trouble_seconds" {
				role = "all"
			}
			exposed[name+" "+role] = true
		}
		listed := matches("(?m)^\\| `(flashsale_\\w+)` \\| (\\S+) \\|", readFile(t, "../../docs/operations.md"))
		require.ElementsMatch(t, slices.Collect(maps.Keys(exposed)), listed)
	})
	t.Run("nginx hides the metrics", func(t *testing.T) {
		s.Get(t, "/metrics").Require(t, http.StatusNotFound)
	})

	// A claim that finds no node is the one that nginx would most like to quote.
	// The harness searches all logs for secrets when the run ends.
	all.stop()
	s.Claim(t, claimURL, "carol").RequireProblem(t, http.StatusServiceUnavailable, sale.CodeUnavailable)
	t.Run("logs are structured", func(t *testing.T) {
		for _, service := range all {
			log := readFile(t, service.Log)
			require.NotEmpty(t, log)
			for line := range strings.Lines(log) {
				var entry struct{ Time, Level, Msg, Service string }
				require.NoError(t, json.Unmarshal([]byte(line), &entry), line)
				assert.NotContains(t, []string{entry.Time, entry.Level, entry.Msg, entry.Service}, "", line)
			}
		}
	})
}

func TestEveryAlertHasARunbookEntryAndATest(t *testing.T) {
	alerts := matches(`- alert: (\w+)`, readFile(t, "../../deploy/prometheus/alerts.yml"))
	require.NotEmpty(t, alerts)
	assert.ElementsMatch(t, alerts, matches(`(?m)^### (Flashsale\w+)$`, readFile(t, "../../docs/operations.md")))
	assert.Subset(t, matches(`alertname="(\w+)"`, readFile(t, "../../deploy/prometheus/alerts_test.yml")), alerts)
}
