package gate

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"flashsale/internal/core/sale"
)

var (
	indexPublishScript = script("index_publish")
	indexBeginScript   = script("index_begin")
	indexFinishScript  = script("index_finish")
	indexReadScript    = script("index_read")
)

const listingsPerRead = 500

// Listing is all that a node needs to know of an activity, but for its counts.
type Listing struct {
	Spec     sale.Spec `json:"spec"`
	Code     string    `json:"code"`
	Secret   string    `json:"secret"`
	Epoch    int64     `json:"epoch"`
	Revision int64     `json:"revision"`
}

// ListingStamp orders an activity's listings when compared as text.
func ListingStamp(epoch, revision int64) string { return fmt.Sprintf("%019d.%019d", epoch, revision) }

// List puts listings into the index, unless it has later ones.
func (g *Gates) List(ctx context.Context, listings []Listing) error {
	args := make([]any, 0, 3*len(listings))
	for _, listing := range listings {
		encoded, err := json.Marshal(listing)
		if err != nil {
			return fmt.Errorf("encode listing: %w", err)
		}
		args = append(args, listing.Spec.ID, ListingStamp(listing.Epoch, listing.Revision), encoded)
	}
	return g.publish(ctx, args)
}

// Unlist takes activities out of the index, unless it has later stamps for them.
func (g *Gates) Unlist(ctx context.Context, stamps map[string]string) error {
	args := make([]any, 0, 3*len(stamps))
	for id, stamp := range stamps {
		args = append(args, id, stamp, "")
	}
	return g.publish(ctx, args)
}

func (g *Gates) publish(ctx context.Context, args []any) error {
	if len(args) == 0 {
		return nil
	}
	if err := indexPublishScript.Run(ctx, g.redis, catalogKeys, args...).Err(); err != nil {
		return fmt.Errorf("write the index: %w", err)
	}
	return nil
}

// Reindex replaces an index that is lost or stale: it lets fill list every
// activity, and declares the index complete under a new generation.
func (g *Gates) Reindex(ctx context.Context, fill func() error) error {
	generation, err := indexBeginScript.Run(ctx, g.redis, catalogKeys, rand.Text()).Text()
	if err != nil {
		return fmt.Errorf("begin the index: %w", err)
	}
	if err := fill(); err != nil {
		return err
	}
	complete, err := indexFinishScript.Run(ctx, g.redis, catalogKeys, generation).Bool()
	if err == nil && !complete {
		err = ErrTakenOver
	}
	return err
}

// IndexPage is the listings that changed after some version.
type IndexPage struct {
	// Generation is empty while the index is incomplete. Versions of different
	// generations do not compare.
	Generation string
	Through    int64
	More       bool
	// Listed counts all activities and shards in the index. A reader who holds more than
	// that has missed a removal.
	Listed   int
	Listings []Listing
	Blocks   []sale.BlockShard
}

func (p *IndexPage) add(text string) error {
	if shard, ofBlocks := strings.CutPrefix(text, blockShardTag); ofBlocks {
		p.Blocks = append(p.Blocks, sale.BlockShard{})
		return json.Unmarshal([]byte(shard), &p.Blocks[len(p.Blocks)-1])
	}
	p.Listings = append(p.Listings, Listing{})
	return json.Unmarshal([]byte(text), &p.Listings[len(p.Listings)-1])
}

// ReadIndex returns the next listings that changed after a version.
func (g *Gates) ReadIndex(ctx context.Context, after int64) (IndexPage, error) {
	reply, err := indexReadScript.Run(ctx, g.redis, catalogKeys, after, listingsPerRead).StringSlice()
	if err != nil {
		return IndexPage{}, fmt.Errorf("read the index: %w", err)
	}
	page := IndexPage{Generation: reply[0], More: reply[2] == "1"}
	page.Through, _ = strconv.ParseInt(reply[1], 10, 64)
	page.Listed, _ = strconv.Atoi(reply[3])
	for _, text := range reply[4:] {
		if err := page.add(text); err != nil {
			return IndexPage{}, fmt.Errorf("read the index: %w", err)
		}
	}
	return page, nil
}

// Stamps returns the stamp of every listed activity.
func (g *Gates) Stamps(ctx context.Context) (map[string]string, error) {
	stamps, err := g.redis.HGetAll(ctx, keyStamps).Result()
	if err != nil {
		return nil, fmt.Errorf("read the index's stamps: %w", err)
	}
	maps.DeleteFunc(stamps, func(id, _ string) bool { return strings.HasPrefix(id, blockShardPrefix) })
	return stamps, nil
}
