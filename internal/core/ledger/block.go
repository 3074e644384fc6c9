package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"flashsale/internal/core/sale"
)

// Block blocks shoppers, all or none. One who is blocked already keeps their time,
// and their reason unless a new one is given.
func (l *Ledger) Block(ctx context.Context, request sale.BlockRequest) (sale.BlockResult, error) {
	return l.changeBlocks(ctx, request.ShopperIDs, func(tx *sql.Tx) error {
		rows, at := bulk{
			head: "INSERT INTO blocks (shopper_id, shard, blocked_at, reason)",
			tail: "ON DUPLICATE KEY UPDATE reason = COALESCE(VALUES(reason), reason)",
		}, now()
		var reason *string
		if request.Reason != "" {
			reason = &request.Reason
		}
		for _, id := range request.ShopperIDs {
			rows.row().str(id).number(int64(sale.BlockShardOf(id))).time(&at).optional(reason)
		}
		return rows.exec(ctx, tx)
	})
}

// Unblock lets shoppers in again.
func (l *Ledger) Unblock(ctx context.Context, request sale.BlockRequest) (sale.BlockResult, error) {
	return l.changeBlocks(ctx, request.ShopperIDs, func(tx *sql.Tx) error {
		for chunk := range slices.Chunk(request.ShopperIDs, maxRows) {
			if _, err := tx.ExecContext(ctx, "DELETE FROM blocks WHERE shopper_id IN "+stringList(chunk)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (l *Ledger) changeBlocks(ctx context.Context, shopperIDs []string, change func(*sql.Tx) error) (result sale.BlockResult, err error) {
	err = l.transact(ctx, func(tx *sql.Tx) error {
		if err := tx.QueryRowContext(ctx, "SELECT version FROM block_shards WHERE shard = 0 FOR UPDATE").Scan(new(int64)); err != nil {
			return err
		}
		before, err := countBlocks(ctx, tx)
		if err != nil {
			return err
		}
		if err := change(tx); err != nil {
			return err
		}
		if result.Total, err = countBlocks(ctx, tx); err != nil {
			return err
		}
		if result.Total > sale.MaxBlocks {
			return sale.Errorf(sale.CodeConflict, "that would block %d shoppers, and at most %d can be; none was added", result.Total, sale.MaxBlocks)
		}
		result.Changed = max(result.Total-before, before-result.Total)
		return raiseBlockVersions(ctx, tx, shopperIDs)
	})
	if err != nil && sale.CodeOf(err) == "" {
		err = fmt.Errorf("change blocks: %w", err)
	}
	return result, err
}

// raiseBlockVersions goes by the clock, so that versions rise even after SQL is restored from a backup.
func raiseBlockVersions(ctx context.Context, tx *sql.Tx, shopperIDs []string) error {
	var touched [sale.BlockShards]bool
	for _, id := range shopperIDs {
		touched[sale.BlockShardOf(id)] = true
	}
	rows := bulk{head: "INSERT INTO block_shards (shard, version)", tail: "ON DUPLICATE KEY UPDATE version = GREATEST(version + 1, VALUES(version))"}
	for shard := range touched {
		if touched[shard] {
			rows.row().number(int64(shard)).number(now().UnixMilli())
		}
	}
	return rows.exec(ctx, tx)
}

func countBlocks(ctx context.Context, q querier) (count int64, err error) {
	err = q.QueryRowContext(ctx, "SELECT COUNT(*) FROM blocks").Scan(&count)
	return count, err
}

// Blocks returns a page of blocks by shopper id, or only that of one shopper, and the number of all.
func (l *Ledger) Blocks(ctx context.Context, shopperID, after string, descending bool, limit int) (blocks []sale.Block, total int64, err error) {
	var where conditions
	ordering := page(&where, "shopper_id", after, descending)
	where.equal("shopper_id", shopperID)
	blocks, err = collect(ctx, l.db, func(rows *sql.Rows) (b sale.Block, err error) {
		err = rows.Scan(&b.ShopperID, &b.Reason, &b.BlockedAt)
		return b, err
	}, "SELECT shopper_id, reason, blocked_at FROM blocks WHERE "+where.String()+ordering, append(where.args, limit)...)
	if err == nil {
		total, err = countBlocks(ctx, l.db)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("list blocks: %w", err)
	}
	return blocks, total, nil
}

// EachNewerBlockShard visits the shards whose versions are above the known ones.
// Their shoppers are read after their versions, so they are never older.
func (l *Ledger) EachNewerBlockShard(ctx context.Context, known [sale.BlockShards]int64, visit func(sale.BlockShard) error) error {
	shards, err := collect(ctx, l.db, func(rows *sql.Rows) (s sale.BlockShard, err error) {
		err = rows.Scan(&s.Number, &s.Version)
		return s, err
	}, "SELECT shard, version FROM block_shards")
	if err != nil {
		return fmt.Errorf("read blocks: %w", err)
	}
	for _, shard := range shards {
		if shard.Version <= known[shard.Number] {
			continue
		}
		if shard.ShopperIDs, err = collect(ctx, l.db, scanValue[string], "SELECT shopper_id FROM blocks WHERE shard = ?", shard.Number); err != nil {
			return fmt.Errorf("read blocks: %w", err)
		}
		if err := visit(shard); err != nil {
			return err
		}
	}
	return nil
}
