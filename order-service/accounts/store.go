package accounts

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/text/unicode/norm"

	"flashsale/internal/core/sale"
)

const (
	duplicateKey = 1062
	// folded is a name without its case. It is SQL so as to match the migration of older accounts.
	folded = `CAST(LOWER(UPPER(CONVERT(? USING utf8mb4) COLLATE utf8mb4_unicode_520_ci)) AS BINARY)`
)

type account struct{ shopperID, passwordHash string }

func create(ctx context.Context, db *sql.DB, username string, a account) error {
	_, err := db.ExecContext(ctx,
		`INSERT INTO accounts (username, folded_name, shopper_id, password_hash, created_at) VALUES (?, `+folded+`, ?, ?, UTC_TIMESTAMP(3))`,
		username, username, a.shopperID, a.passwordHash)
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == duplicateKey {
		return sale.Errorf(sale.CodeConflict, "username: is taken")
	}
	if err != nil {
		return fmt.Errorf("create account: %w", err)
	}
	return nil
}

// find overlooks case, unless an account has exactly that name.
func find(ctx context.Context, db *sql.DB, username string) (a account, found bool, err error) {
	err = db.QueryRowContext(ctx, `SELECT shopper_id, password_hash FROM accounts WHERE username = ? OR folded_name = `+folded+`
		ORDER BY username = ? DESC LIMIT 1`, username, username, username).
		Scan(&a.shopperID, &a.passwordHash)
	if errors.Is(err, sql.ErrNoRows) {
		return a, false, nil
	}
	if err != nil {
		return a, false, fmt.Errorf("find account: %w", err)
	}
	return a, true, nil
}

// ShopperOf returns the id of the shopper who logs in with that username, or "".
func ShopperOf(ctx context.Context, db *sql.DB, username string) (string, error) {
	a, _, err := find(ctx, db, norm.NFC.String(username))
	return a.shopperID, err
}
