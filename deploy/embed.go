// Package deploy embeds the files that a deployment on one's own hosts needs.
package deploy

import "embed"

// Files holds the nginx rules, the systemd units, the Prometheus configuration
// and the script that makes secrets.
//
//go:embed nginx/site.conf nginx/flashsale systemd prometheus/alerts.yml prometheus/prometheus.yml new-secrets
var Files embed.FS
