package gate

import (
	"context"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"slices"

	"flashsale/internal/core/demand"
)

var demandClearScript = script("demand_clear")

// talliesPerCall keeps a call to a few megabytes.
const talliesPerCall = 100

// LeaveDemand keeps a node's tallies for CollectDemand. Each replaces its source's last.
func (g *Gates) LeaveDemand(ctx context.Context, tallies []demand.Tally) error {
	for chunk := range slices.Chunk(tallies, talliesPerCall) {
		var fields []any
		for _, tally := range chunk {
			encoded, err := json.Marshal(tally)
			if err != nil {
				return fmt.Errorf("encode demand: %w", err)
			}
			fields = append(fields, tally.Source, encoded)
		}
		if err := g.redis.HSet(ctx, keyDemand, fields...).Err(); err != nil {
			return fmt.Errorf("leave demand in Redis: %w", err)
		}
	}
	return nil
}

// CollectDemand passes the nodes' tallies to store, and removes those that it took.
func (g *Gates) CollectDemand(ctx context.Context, store func(context.Context, []demand.Tally) error) error {
	for cursor := uint64(0); ; {
		fields, next, err := g.redis.HScan(ctx, keyDemand, cursor, "", talliesPerCall).Result()
		if err != nil {
			return fmt.Errorf("read demand in Redis: %w", err)
		}
		if err := g.collect(ctx, fields, store); err != nil || next == 0 {
			return err
		}
		cursor = next
	}
}

func (g *Gates) collect(ctx context.Context, fields []string, store func(context.Context, []demand.Tally) error) error {
	if len(fields) == 0 {
		return nil
	}
	tallies, read := make([]demand.Tally, len(fields)/2), []any{}
	for n := range tallies {
		source, encoded := fields[2*n], []byte(fields[2*n+1])
		if err := json.Unmarshal(encoded, &tallies[n]); err != nil {
			return fmt.Errorf("read demand in Redis: %w", err)
		}
		read = append(read, source, fmt.Sprintf("%x", sha1.Sum(encoded)))
	}
	if err := store(ctx, tallies); err != nil {
		return err
	}
	return demandClearScript.Run(ctx, g.redis, catalogKeys, read...).Err()
}
