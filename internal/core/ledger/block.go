package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

// Block blocks shoppers, all or none. One who is blocked already keeps their time,
// and their reason unless a new one is given.
func (l *Ledger) Block(ctx context.Context, request sale.BlockRequest) (sale.BlockResult, error) {
	reason, err := l.keptReason(ctx, request.Reason)
	if err != nil {
		return sale.BlockResult{}, err
	}
	actor, blocked := staff.ActorOf(ctx), changes{sale.Changed("blocked", false, true)}
	return l.changeBlocks(ctx, request.ShopperIDs, func(tx *sql.Tx, ids []string, reasons map[string]string) error {
		rows := bulk{head: "INSERT INTO blocks (shopper_id, shard, blocked_at, reason)", tail: "ON DUPLICATE KEY UPDATE reason = VALUES(reason)"}
		lines, at := newLogRows(), now()
		for _, id := range ids {
			line := staff.Line{Action: staff.BlockShopper, Target: id, Reason: reason}
			if before, wasBlocked := reasons[id]; !wasBlocked {
				line.Changes = blocked
			} else if reason == nil || *reason == before {
				continue
			}
			rows.row().str(id).number(int64(sale.BlockShardOf(id))).time(&at).optional(reason)
			lines.add(actor, line)
		}
		return execAll(ctx, tx, &rows, &lines.bulk)
	})
}

// Unblock lets shoppers in again.
func (l *Ledger) Unblock(ctx context.Context, request sale.BlockRequest) (sale.BlockResult, error) {
	reason, err := l.keptReason(ctx, request.Reason)
	if err != nil {
		return sale.BlockResult{}, err
	}
	actor, unblocked := staff.ActorOf(ctx), changes{sale.Changed("blocked", true, false)}
	return l.changeBlocks(ctx, request.ShopperIDs, func(tx *sql.Tx, ids []string, reasons map[string]string) error {
		if _, err := tx.ExecContext(ctx, "DELETE FROM blocks WHERE shopper_id IN "+stringList(ids)); err != nil {
			return err
		}
		lines := newLogRows()
		for _, id := range ids {
			if _, wasBlocked := reasons[id]; wasBlocked {
				lines.add(actor, staff.Line{Action: staff.UnblockShopper, Target: id, Changes: unblocked, Reason: reason})
			}
		}
		return lines.exec(ctx, tx)
	})
}

// blockChange changes the blocks of some distinct shoppers. reasons has those who are blocked so far.
type blockChange func(tx *sql.Tx, ids []string, reasons map[string]string) error

func (change blockChange) apply(ctx context.Context, tx *sql.Tx, shopperIDs []string) error {
	for ids := range slices.Chunk(distinct(shopperIDs), maxRows) {
		reasons := map[string]string{}
		err := eachRow(ctx, tx, func(rows *sql.Rows) error {
			var id, reason string
			err := rows.Scan(&id, &reason)
			reasons[id] = reason
			return err
		}, "SELECT shopper_id, COALESCE(reason, '') FROM blocks WHERE shopper_id IN "+stringList(ids))
		if err != nil {
			return err
		}
		if err := change(tx, ids, reasons); err != nil {
			return err
		}
	}
	return nil
}

func (l *Ledger) changeBlocks(ctx context.Context, shopperIDs []string, change blockChange) (result sale.BlockResult, err error) {
	err = l.transact(ctx, func(tx *sql.Tx) error {
		if err := tx.QueryRowContext(ctx, "SELECT version FROM block_shards WHERE shard = 0 FOR UPDATE").Scan(new(int64)); err != nil {
			return err
		}
		before, err := countBlocks(ctx, tx)
		if err != nil {
			return err
		}
		if err := change.apply(ctx, tx, shopperIDs); err != nil {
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
	return result, failedTo("change blocks", err)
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
	return blocks, total, failedTo("list blocks", err)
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
