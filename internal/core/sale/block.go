package sale

import (
	"fmt"
	"hash/crc32"
	"time"
)

const (
	// MaxBlocks bounds the blocked shoppers, whom every node holds in memory.
	MaxBlocks = 100_000
	// BlockShards is the number of parts in which they reach the nodes, so that
	// a change sends only its own part.
	BlockShards = 64

	maxReasonRunes = 300
)

// Block keeps a shopper out of every sale.
type Block struct {
	ShopperID string    `json:"shopper_id"`
	Reason    *string   `json:"reason"`
	BlockedAt time.Time `json:"blocked_at"`
}

// BlockPage is a page of blocks, with the number of all.
type BlockPage struct {
	Page[Block]
	Total int64 `json:"total"`
}

// BlockRequest names the shoppers to block, or to let in again.
type BlockRequest struct {
	ShopperIDs []string `json:"shopper_ids"`
	Reason     string   `json:"reason,omitempty"`
}

// Check refuses a request with any bad part.
func (r BlockRequest) Check() error {
	if len(r.ShopperIDs) == 0 || len(r.ShopperIDs) > MaxBlocks {
		return Invalid("shopper_ids", "must hold 1 to %d ids", MaxBlocks)
	}
	for n, id := range r.ShopperIDs {
		if !ValidShopperID(id) {
			return Invalid(fmt.Sprintf("shopper_ids[%d]", n), "must be 1 to %d bytes of UTF-8", MaxShopperIDBytes)
		}
	}
	return checkText("reason", r.Reason, maxReasonRunes)
}

// BlockResult counts the shoppers whom a request changed, and all who are blocked after it.
type BlockResult struct {
	Changed int64 `json:"changed"`
	Total   int64 `json:"total"`
}

// BlockShard is one version of a part of the blocked shoppers.
type BlockShard struct {
	Number     int      `json:"number"`
	Version    int64    `json:"version"`
	ShopperIDs []string `json:"shopper_ids"`
}

// BlockShardOf returns the part that a shopper is in. SQL stores the result, so it must never change.
func BlockShardOf(shopperID string) int {
	return int(crc32.ChecksumIEEE([]byte(shopperID)) % BlockShards)
}
