package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/tools/client"
)

type deadLettersCommand struct {
	clientFlags

	List    deadLettersListCommand    `cmd:"" default:"1" help:"List the messages that could not be stored. This is the default."`
	Replay  deadLettersReplayCommand  `cmd:"" help:"Give dead letters all their tries again."`
	Discard deadLettersDiscardCommand `cmd:"" help:"Remove a dead letter that holds no shopper's win."`
}

type deadLettersListCommand struct{}

func (*deadLettersListCommand) Run(ctx context.Context, parent *deadLettersCommand) error {
	return report(&parent.clientFlags, describeDeadLetters, func(admin *client.Client) (sale.Page[sale.DeadLetter], error) {
		letters, err := admin.DeadLetters(ctx)
		return sale.Page[sale.DeadLetter]{Data: letters}, err
	})
}

func describeDeadLetters(letters sale.Page[sale.DeadLetter]) string {
	if len(letters.Data) == 0 {
		return "No dead letters.\n"
	}
	var table terminal.Table
	table.Row("ID", "FAILED", "ACTIVITY", "ORDERS", "ATTEMPTS", "ERROR")
	for _, letter := range letters.Data {
		orders := formatCount(int64(len(letter.OrderIDs)))
		if letter.Unreadable {
			orders = "unknown"
		}
		table.Row(formatCount(letter.ID), formatTime(letter.FailedAt), cmp.Or(letter.ActivityID, noValue),
			orders, formatCount(int64(letter.Attempts)), letter.Error)
	}
	return table.String()
}

type deadLettersReplayCommand struct {
	IDs []int64 `arg:"" optional:"" name:"id" help:"The dead letters' ids."`
	All bool    `help:"Replay every dead letter."`
}

func (c *deadLettersReplayCommand) Validate() error {
	if c.All == (len(c.IDs) > 0) {
		return errors.New("give either ids or --all")
	}
	return nil
}

type replayed struct {
	IDs []string `json:"replayed"`
}

// Run goes on past a refusal, so that one hopeless letter does not hold up the rest.
func (c *deadLettersReplayCommand) Run(ctx context.Context, parent *deadLettersCommand) error {
	var firstRefusal error
	err := report(&parent.clientFlags, describeReplayed, func(admin *client.Client) (replayed, error) {
		ids, done := c.IDs, replayed{IDs: []string{}}
		if c.All {
			letters, err := admin.DeadLetters(ctx)
			if err != nil {
				return done, err
			}
			for _, letter := range letters {
				ids = append(ids, letter.ID)
			}
		}
		for _, id := range ids {
			err := admin.ReplayDeadLetter(ctx, id)
			if err == nil {
				done.IDs = append(done.IDs, formatCount(id))
				continue
			}
			firstRefusal = cmp.Or(firstRefusal, fmt.Errorf("dead letter %d: %w", id, err))
			if code := sale.CodeOf(err); code != sale.CodeNotFound && code != sale.CodeConflict {
				break
			}
		}
		if left := len(ids) - len(done.IDs); left > 1 {
			firstRefusal = fmt.Errorf("%d not replayed, the first being %w", left, firstRefusal)
		}
		return done, nil
	})
	return cmp.Or(err, firstRefusal)
}

func describeReplayed(done replayed) string {
	return fmt.Sprintf("Dead letters replayed: %d. One that fails again returns to the list.\n", len(done.IDs))
}

type deadLettersDiscardCommand struct {
	ID    int64 `arg:"" help:"The dead letter's id."`
	Force bool  `help:"Also if it cannot be read, or holds wins. They are then lost for good."`
}

func (c *deadLettersDiscardCommand) Run(ctx context.Context, parent *deadLettersCommand) error {
	describe := func(letter sale.DeadLetter) string { return fmt.Sprintf("Dead letter %d: discarded\n", letter.ID) }
	return report(&parent.clientFlags, describe, func(admin *client.Client) (sale.DeadLetter, error) {
		return admin.DiscardDeadLetter(ctx, c.ID, c.Force)
	})
}
