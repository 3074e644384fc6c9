package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/tools/client"
)

type keysCommand struct {
	clientFlags

	List   keysListCommand   `cmd:"" default:"withargs" help:"List the keys. This is the default."`
	Create keysCreateCommand `cmd:"" help:"Create a key, and print its token, this once."`
	Revoke keysRevokeCommand `cmd:"" help:"Revoke a key, everywhere within a second."`
}

type keysListCommand struct{}

func (c *keysListCommand) Run(ctx context.Context, parent *keysCommand) error {
	return report(&parent.clientFlags, describeKeys, func(admin *client.Client) (sale.Page[staff.Key], error) {
		keys, err := admin.Keys(ctx)
		return sale.Page[staff.Key]{Data: keys}, err
	})
}

func describeKeys(keys sale.Page[staff.Key]) string {
	if len(keys.Data) == 0 {
		return "No keys.\n"
	}
	var table terminal.Table
	table.Row("ID", "NAME", "ROLE", "CREATED", "EXPIRES")
	for _, key := range keys.Data {
		expires := noValue
		if key.Expired(time.Now()) {
			expires = "expired"
		} else if key.ExpiresAt != nil {
			expires = formatTime(*key.ExpiresAt)
		}
		table.Row(formatCount(key.ID), key.Name, string(key.Role), formatTime(key.CreatedAt), expires)
	}
	return table.String()
}

type keysCreateCommand struct {
	Name      string     `arg:"" help:"What the log will call whoever uses it."`
	Role      staff.Role `required:"" env:"-" enum:"viewer,editor,support,checkout,owner" placeholder:"ROLE" help:"One of ${enum}."`
	ExpiresAt time.Time  `env:"-" placeholder:"TIME" help:"When it stops working, such as 2027-01-10T10:00:00+08:00. The default is never."`
}

func (c *keysCreateCommand) Run(ctx context.Context, parent *keysCommand) error {
	// Only the token goes to standard output, so that a script can take it.
	describe := func(key staff.IssuedKey) string {
		fmt.Fprintf(os.Stderr, "Created key %d for %s, as %s. Its token is not shown again:\n", key.ID, terminal.Clean(key.Name), key.Role)
		return key.Token + "\n"
	}
	return report(&parent.clientFlags, describe, func(admin *client.Client) (staff.IssuedKey, error) {
		return admin.CreateKey(ctx, c.Name, c.Role, c.ExpiresAt)
	})
}

type keysRevokeCommand struct {
	ID int64 `arg:"" help:"The key's id, as the list gives it."`
}

func (c *keysRevokeCommand) Run(ctx context.Context, parent *keysCommand) error {
	describe := func(key staff.Key) string {
		return fmt.Sprintf("Revoked key %d of %s.\n", key.ID, terminal.Clean(key.Name))
	}
	return report(&parent.clientFlags, describe, func(admin *client.Client) (staff.Key, error) { return admin.RevokeKey(ctx, c.ID) })
}

type whoamiCommand struct{ clientFlags }

func (c *whoamiCommand) Run(ctx context.Context) error {
	describe := func(me staff.Actor) string { return fmt.Sprintf("%s (%s)\n", terminal.Clean(me.Name), me.Role) }
	return report(&c.clientFlags, describe, func(admin *client.Client) (staff.Actor, error) { return admin.Me(ctx) })
}
