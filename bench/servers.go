package main

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"

	"github.com/gofiber/fiber/v2"
	"golang.org/x/sync/errgroup"

	"flashsale/internal/connect"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/internal/token"
)

const claimRoute = "/api/v1/activities/:activity/items/:item/claims/:code"

// ceilingCommand serves the most that Fiber can do here: one route, no
// middleware, and a handler that does nothing.
type ceilingCommand struct {
	Listen []string `arg:""`
}

func (c ceilingCommand) Run(ctx context.Context) error {
	return serveClaims(ctx, c.Listen, func(*fiber.Ctx) error { return nil })
}

func serveClaims(ctx context.Context, addrs []string, claim fiber.Handler) error {
	servers, ctx := errgroup.WithContext(ctx)
	for _, addr := range addrs {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
		if err != nil {
			return fmt.Errorf("listen: %w", err)
		}
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		app := fiber.New(fiber.Config{DisableStartupMessage: true})
		app.Post(claimRoute, claim)
		servers.Go(func() error { return app.Listener(listener) })
	}
	return servers.Wait()
}

// baselineCommand serves the plain way to sell stock safely: one transaction
// for each claim, on the cluster's own database server.
type baselineCommand struct {
	Listen      string `arg:""`
	Connections int    `arg:""`
	MySQLURL    string `name:"mysql-url" env:"BENCH_MYSQL_URL"`
	JWTSecret   string `name:"jwt-secret" env:"BENCH_JWT_SECRET"`
}

const dropBaselineTables = `DROP TABLE IF EXISTS bench_stock, bench_orders`

var baselineSchema = []string{
	dropBaselineTables,
	`CREATE TABLE bench_stock (item_id VARBINARY(64) PRIMARY KEY, available BIGINT NOT NULL) ENGINE=InnoDB`,
	`CREATE TABLE bench_orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, item_id VARBINARY(64) NOT NULL,
		shopper_id VARBINARY(128) NOT NULL, UNIQUE (item_id, shopper_id)) ENGINE=InnoDB`,
	`INSERT INTO bench_stock VALUES ('` + hotItem + `', ` + strconv.Itoa(sale.MaxStock) + `)`,
}

func (b baselineCommand) Run(ctx context.Context) error {
	verifier, err := token.NewVerifier(ctx, token.Config{Secret: b.JWTSecret, Log: slog.New(slog.NewTextHandler(os.Stderr, nil))})
	if err != nil {
		return err
	}
	db, err := connect.MySQL(b.MySQLURL, nil)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	db.SetMaxOpenConns(b.Connections)
	db.SetMaxIdleConns(b.Connections)

	return serveClaims(ctx, []string{b.Listen}, func(c *fiber.Ctx) error {
		shopperID, err := httpapi.Shopper(c, verifier)
		if err != nil {
			return err
		}
		id, err := claimInSQL(c.UserContext(), db, c.Params("item"), shopperID)
		if err != nil {
			return err
		}
		return c.Status(fiber.StatusAccepted).Type("json").SendString(`{"order_id":"` + strconv.FormatInt(id, 10) + `"}`)
	})
}

// claimInSQL takes the contended row last, so that it is locked for the commit only.
func claimInSQL(ctx context.Context, db *sql.DB, itemID, shopperID string) (orderID int64, err error) {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return 0, err
	}
	defer func() { _ = tx.Rollback() }()
	order, err := tx.ExecContext(ctx, `INSERT INTO bench_orders (item_id, shopper_id) VALUES (?, ?)`, itemID, shopperID)
	if err != nil {
		return 0, err
	}
	stock, err := tx.ExecContext(ctx, `UPDATE bench_stock SET available = available - 1 WHERE item_id = ? AND available > 0`, itemID)
	if err != nil {
		return 0, err
	}
	if taken, err := stock.RowsAffected(); err != nil || taken == 0 {
		return 0, fiber.ErrConflict
	}
	if err := tx.Commit(); err != nil {
		return 0, err
	}
	return order.LastInsertId()
}
