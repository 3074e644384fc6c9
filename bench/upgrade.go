package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"flashsale/bench/report"
	"flashsale/internal/connect"
	"flashsale/internal/core/ledger"
	"flashsale/internal/tools/stack"
)

const (
	upgradedOrders = 1_000_000
	firstRelease   = "e2e/deploy/testdata/sql1-redis1-message1/ledger.sql"

	// copyCoupon adds up to ordersPerCopy orders like a coupon of the dump, with the ids in a range.
	ordersPerCopy = 10_000
	copyCoupon    = `INSERT INTO orders (id, activity_id, item_id, shopper_id, slot, quantity, amount, currency, status,
			claimed_at, confirmed_at, coupon_code, coupon_value)
		WITH RECURSIVE hundred (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM hundred WHERE n < 99),
			ids (n) AS (SELECT ? + 100 * a.n + b.n FROM hundred a, hundred b)
		SELECT n, activity_id, item_id, LEFT(SHA2(n, 256), 22), slot, quantity, amount, currency, status,
			claimed_at, confirmed_at, LPAD(n, 16, '0'), coupon_value
		FROM ids, (SELECT * FROM orders WHERE coupon_code IS NOT NULL ORDER BY id DESC LIMIT 1) model WHERE n <= ? ORDER BY n`
)

// upgrade times the migration of a large ledger from version 1, in a database of its own.
func (s *suite) upgrade(ctx context.Context) (err error) {
	suffix := "_" + strings.ToLower(rand.Text())
	if _, err := s.db.ExecContext(ctx, "CREATE DATABASE flashsale"+suffix); err != nil {
		return err
	}
	defer func() {
		_, dropErr := s.db.ExecContext(context.WithoutCancel(ctx), "DROP DATABASE flashsale"+suffix)
		err = errors.Join(err, dropErr)
	}()
	db, err := connect.MySQL(s.processes(stack.MySQL)[0].URL+suffix+"?multiStatements=true", nil)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := fillFirstRelease(ctx, db, s.scaled(upgradedOrders)); err != nil {
		return fmt.Errorf("fill a ledger of version 1: %w", err)
	}
	started := time.Now()
	if err := ledger.New(db).Prepare(ctx, slog.New(slog.NewTextHandler(os.Stderr, nil))); err != nil {
		return err
	}
	s.add(report.UpgradeTime, time.Since(started).Seconds())
	return nil
}

func fillFirstRelease(ctx context.Context, db *sql.DB, orders int) error {
	dump, err := os.ReadFile(firstRelease)
	if err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, string(dump)); err != nil {
		return err
	}
	for first := 1; first <= orders; first += ordersPerCopy {
		if _, err := db.ExecContext(ctx, copyCoupon, first, orders); err != nil {
			return err
		}
	}
	result, err := db.ExecContext(ctx, "INSERT INTO coupons (code, order_id) SELECT coupon_code, id FROM orders WHERE id <= ?", orders)
	if err != nil {
		return err
	}
	if added, err := result.RowsAffected(); added != int64(orders) {
		return errors.Join(fmt.Errorf("it has %d of %d coupons", added, orders), err)
	}
	return nil
}
