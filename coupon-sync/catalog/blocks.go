package catalog

import (
	"context"

	"flashsale/internal/core/sale"
)

// SyncBlocks gives the nodes whatever the index lacks of the ledger's blocks.
func (c *Catalog) SyncBlocks(ctx context.Context) error {
	listed, err := c.Gates.BlockVersions(ctx)
	if err != nil {
		return err
	}
	return c.Ledger.EachNewerBlockShard(ctx, listed, func(shard sale.BlockShard) error {
		defer c.Announcer.AnnounceCatalog()
		return c.Gates.ListBlocks(ctx, shard)
	})
}
