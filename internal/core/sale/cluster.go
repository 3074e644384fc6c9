package sale

import "time"

// The roles of the cluster's members.
const (
	RoleNode         = "node"
	RoleCouponSync   = "coupon-sync"
	RoleOrderService = "order-service"
)

// Cluster is the admin's view of the running system.
type Cluster struct {
	ServerTime time.Time `json:"server_time"`
	// Leader is the name of the leading coupon-sync, or null if none is known.
	Leader         *string  `json:"leader"`
	CatalogVersion int64    `json:"catalog_version"`
	Members        []Member `json:"members"`
	// Servers says, for redis, rabbitmq, zookeeper and mysql, whether it answers.
	Servers map[string]bool `json:"servers"`
	// Backlog counts claims that are won and not yet stored.
	Backlog  int64 `json:"backlog"`
	LastPoll *Poll `json:"last_poll"`
	Demo     bool  `json:"demo"`
}

// Member is one running service. Only nodes have a catalog version and stats.
type Member struct {
	// ID differs for every start of a process, and its counters start from 0.
	ID             string      `json:"id"`
	Name           string      `json:"name"`
	Role           string      `json:"role"`
	Addr           string      `json:"addr"`
	StartedAt      time.Time   `json:"started_at"`
	CatalogVersion *int64      `json:"catalog_version,omitempty"`
	Stats          *ClaimStats `json:"stats,omitempty"`
}

// ClaimStats are a node's running totals at one moment.
type ClaimStats struct {
	At time.Time `json:"at"`
	// Outcomes counts answers to claims: "won", or a refusal's code.
	Outcomes map[string]uint64 `json:"outcomes"`
	// LatencyCounts[i] counts answers that took at most LatencyBoundsMS[i] and
	// more than the bound before. One more entry counts all slower ones.
	LatencyBoundsMS []float64 `json:"latency_bounds_ms"`
	LatencyCounts   []uint64  `json:"latency_counts"`
}

// Poll is the result of asking the upstream coupon service for its activities.
type Poll struct {
	At time.Time `json:"at"`
	// OK says that the whole list was read. Single entries may still be Skipped.
	OK        bool           `json:"ok"`
	Error     string         `json:"error,omitempty"`
	Seen      int            `json:"seen"`
	Changed   int            `json:"changed"`
	Unchanged int            `json:"unchanged"`
	Skipped   []SkippedEntry `json:"skipped"`
}

// SkippedEntry is an upstream entry that was not applied.
type SkippedEntry struct {
	ID    string `json:"id"`
	Cause string `json:"cause"`
}
