package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"sync/atomic"
	"time"

	"flashsale/bench/report"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/supervisor"
)

const (
	receiverDelay = 50 * time.Millisecond
	webhookBatch  = "500"
)

// webhook times events that wait, from the start of an order-service that pushes them until a slow receiver has the last.
func (s *suite) webhook(ctx context.Context) error {
	count := s.scaled(issuedCoupons)
	if _, err := s.issueCoupons(ctx, count); err != nil {
		return err
	}
	position, err := s.admin.Webhook(ctx)
	if err != nil {
		return err
	}
	receiver := &slowReceiver{}
	receiver.last.Store(position.Latest - int64(count))
	if _, err := s.admin.MoveWebhook(ctx, receiver.last.Load()); err != nil {
		return err
	}
	server := httptest.NewServer(receiver)
	defer server.Close()
	started := time.Now()
	stop, err := s.startPusher(ctx, server.URL)
	if err != nil {
		return err
	}
	defer stop()
	err = load.Await(ctx, "the last event", func() error {
		if behind := position.Latest - receiver.last.Load(); behind > 0 {
			return fmt.Errorf("%d have not arrived in order", behind)
		}
		return nil
	})
	if err == nil {
		s.add(report.WebhookTime, time.Since(started).Seconds())
	}
	return err
}

// slowReceiver counts events only as they follow each other.
type slowReceiver struct{ last atomic.Int64 }

func (r *slowReceiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var batch struct {
		Data []struct {
			ID int64 `json:"id,string"`
		} `json:"data"`
	}
	due := time.Now().Add(receiverDelay)
	if err := json.NewDecoder(request.Body).Decode(&batch); err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	load.WaitUntil(request.Context(), due)
	for _, event := range batch.Data {
		r.last.CompareAndSwap(event.ID-1, event.ID)
	}
}

// startPusher adds an order-service that has a webhook, as the cluster's own has none.
func (s *suite) startPusher(ctx context.Context, url string) (stop func(), err error) {
	env, err := stack.ServiceEnv(s.dir, sale.RoleOrderService)
	if err != nil {
		return nil, err
	}
	const name = "pusher"
	addr := servers.Addr(stack.FreePort())
	return s.spawn(ctx, name, func(servers.Host) (supervisor.Spec, error) {
		return supervisor.Spec{
			Name: name, CoarseTimers: true,
			Command: func(func(*exec.Cmd) error) (*exec.Cmd, error) {
				command := exec.Command(s.program, sale.RoleOrderService, "--name", name, "--listen", addr, "--webhook-url", url, "--webhook-batch", webhookBatch)
				command.Env = slices.Concat(stack.CleanEnv(), env, []string{"FLASHSALE_WEBHOOK_SECRET=" + s.info.PaymentSecret})
				return command, nil
			},
			Ready: func(ctx context.Context) error {
				return servers.ProbeHTTP(ctx, "http://"+addr+"/healthz", http.StatusOK)
			},
		}, nil
	})
}
