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
	// Servers says, for redis, rabbitmq, zookeeper and mysql, whether it takes the work of every member.
	Servers map[string]bool `json:"servers"`
	// Troubles is empty in a healthy cluster.
	Troubles []Trouble `json:"troubles"`
	// Backlog counts claims that are won and not yet stored.
	Backlog  int64 `json:"backlog"`
	LastPoll *Poll `json:"last_poll"`
	Demo     bool  `json:"demo"`
}

// Trouble is something that keeps the cluster from its work.
type Trouble struct {
	// About is a server's name, a flag, or a part of the system such as "gates".
	About string `json:"about"`
	// Members names those who have the trouble, unless it is everybody's.
	Members []string `json:"members,omitempty"`
	// Detail is what a server said, or else what is wrong.
	Detail string `json:"detail"`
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
	// Troubles has what each server that is away or refuses work said to this member.
	Troubles map[string]string `json:"troubles,omitempty"`
	// Settings has, by flag, the values that must be the same wherever they apply.
	Settings map[string]string `json:"settings,omitempty"`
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
	// Warnings and Missing are about the polled activities that are not over.
	Warnings []Warning `json:"warnings,omitempty"`
	Missing  []string  `json:"missing,omitempty"`
}

// SkippedEntry is an upstream entry that was not applied.
type SkippedEntry struct {
	ID    string `json:"id"`
	Cause string `json:"cause"`
}
