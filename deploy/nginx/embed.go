// Package nginx embeds the rules that a deployment includes, so that
// `flashsale up` runs the very same ones.
package nginx

import "embed"

// Files holds the folder flashsale, which belongs beside nginx.conf.
//
//go:embed flashsale/*.conf
var Files embed.FS
