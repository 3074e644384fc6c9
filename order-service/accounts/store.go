package accounts

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"

	"flashsale/internal/core/sale"
)

const duplicateKey = 1062

type account struct{ shopperID, passwordHash string }

type store struct{ db *sql.DB }

func (s store) create(ctx context.Context, username string, a account) error {
	_, err := s.db.ExecContext(ctx,
		`INSERT INTO accounts (username, shopper_id, password_hash, created_at) VALUES (?, ?, ?, UTC_TIMESTAMP(3))`,
		username, a.shopperID, a.passwordHash)
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == duplicateKey {
		return sale.Errorf(sale.CodeConflict, "username: is taken")
	}
	if err != nil {
		return fmt.Errorf("create account: %w", err)
	}
	return nil
}

func (s store) find(ctx context.Context, username string) (a account, found bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT shopper_id, password_hash FROM accounts WHERE username = ?`, username).
		Scan(&a.shopperID, &a.passwordHash)
	if errors.Is(err, sql.ErrNoRows) {
		return a, false, nil
	}
	if err != nil {
		return a, false, fmt.Errorf("find account: %w", err)
	}
	return a, true, nil
}
