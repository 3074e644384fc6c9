package couponsync

import (
	"context"
	"time"

	"flashsale/internal/core/sale"
)

// maxDelaysShown keeps the cluster's view short when the beacon holds up many draws.
const maxDelaysShown = 20

func (s *Service) measureDraws(ctx context.Context) error {
	due, err := s.Ledger.DueDraws(ctx, 1)
	if err != nil {
		return err
	}
	var overdue time.Duration
	if len(due) > 0 {
		overdue = time.Since(due[0].DueAt)
	}
	s.metrics.drawOverdue.Set(overdue.Seconds())
	return nil
}

// drawTroubles names the draws that the beacon holds up.
func (s *Service) drawTroubles(ctx context.Context) (troubles []sale.Trouble) {
	due, _ := s.Ledger.DueDraws(ctx, maxDelaysShown) // MySQL's own trouble is shown as such.
	for _, draw := range due {
		if draw.Delay != "" {
			troubles = append(troubles, sale.Trouble{About: "beacon", Detail: "the draw of " + draw.ActivityID + " waits: " + draw.Delay})
		}
	}
	return troubles
}
