package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"strconv"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

const selectKeys = "SELECT id, name, role, created_at, expires_at, digest FROM staff_keys WHERE "

var errNoKey = sale.Errorf(sale.CodeNotFound, "no such key")

func scanKey(rows *sql.Rows) (k staff.Key, err error) {
	k, _, err = scanKeyAndDigest(rows)
	return k, err
}

func scanKeyAndDigest(rows *sql.Rows) (k staff.Key, digest staff.Digest, err error) {
	var stored []byte
	err = rows.Scan(&k.ID, &k.Name, &k.Role, &k.CreatedAt, &k.ExpiresAt, &stored)
	copy(digest[:], stored)
	return k, digest, err
}

// CreateKey stores a checked key, and gives it its id and its token.
func (l *Ledger) CreateKey(ctx context.Context, key staff.Key) (staff.IssuedKey, error) {
	if staff.HideTokens(key.Name, l.FlagTokens) != key.Name {
		return staff.IssuedKey{}, staff.ErrTokenAsName
	}
	key.CreatedAt = now()
	token := staff.NewToken()
	err := l.transact(ctx, func(tx *sql.Tx) error {
		digest := staff.DigestOf(token)
		result, err := tx.ExecContext(ctx, "INSERT INTO staff_keys (digest, name, role, created_at, expires_at) VALUES (?, ?, ?, ?, ?)",
			digest[:], key.Name, key.Role, key.CreatedAt, key.ExpiresAt)
		if err != nil {
			return err
		}
		if key.ID, err = result.LastInsertId(); err != nil {
			return err
		}
		var count int
		if err := tx.QueryRowContext(ctx, "SELECT COUNT(*) FROM staff_keys").Scan(&count); err != nil {
			return err
		} else if count > staff.MaxKeys {
			return sale.Errorf(sale.CodeConflict, "there are %d keys already; revoke those that have expired or are not used", staff.MaxKeys)
		}
		line := keyLine(staff.CreateKey, key, sale.Set("name", key.Name), sale.Set("role", key.Role))
		if key.ExpiresAt != nil {
			line.Changes = append(line.Changes, sale.Set("expires_at", key.ExpiresAt))
		}
		return writeLine(ctx, tx, line)
	})
	return staff.IssuedKey{Key: key, Token: token}, failedTo("create a key", err)
}

// RevokeKey removes a key, and returns it.
func (l *Ledger) RevokeKey(ctx context.Context, id int64) (key staff.Key, err error) {
	err = l.transact(ctx, func(tx *sql.Tx) error {
		keys, err := collect(ctx, tx, scanKey, selectKeys+"id = ? FOR UPDATE", id)
		if len(keys) == 0 || err != nil {
			return cmp.Or(err, errNoKey)
		}
		key = keys[0]
		if _, err := tx.ExecContext(ctx, "DELETE FROM staff_keys WHERE id = ?", id); err != nil {
			return err
		}
		return writeLine(ctx, tx, keyLine(staff.RevokeKey, key, sale.Unset("name", key.Name), sale.Unset("role", key.Role)))
	})
	return key, failedTo("revoke a key", err)
}

func keyLine(action staff.Action, key staff.Key, changed ...sale.FieldChange) staff.Line {
	return staff.Line{Action: action, Target: strconv.FormatInt(key.ID, 10), Changes: changed}
}

// Keys returns a page of the keys, expired ones too, by id.
func (l *Ledger) Keys(ctx context.Context, after int64, descending bool, limit int) ([]staff.Key, error) {
	var where conditions
	ordering := page(&where, "id", after, descending)
	keys, err := collect(ctx, l.db, scanKey, selectKeys+where.String()+ordering, append(where.args, limit)...)
	return keys, failedTo("list keys", err)
}

// KeysByDigest returns every key, by the digest of its token.
func (l *Ledger) KeysByDigest(ctx context.Context) (map[staff.Digest]staff.Key, error) {
	keys := map[staff.Digest]staff.Key{}
	err := eachRow(ctx, l.db, func(rows *sql.Rows) error {
		key, digest, err := scanKeyAndDigest(rows)
		keys[digest] = key
		return err
	}, selectKeys+"TRUE")
	return keys, failedTo("read keys", err)
}
