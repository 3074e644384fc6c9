package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"flashsale/bench/report"
	"flashsale/internal/tools/load"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
)

// setting is nodes with one value of --answer-after, behind an nginx of their own.
type setting struct {
	name  string
	nodes []*load.Client
	// urls are by way: report.Straight or report.ThroughNginx.
	urls  map[report.Way]string
	stops []func()
}

// answers compares the settings of --answer-after, whichever the cluster's own nodes have.
func (r *rates) answers(ctx context.Context) error {
	redis, broker := &setting{name: "redis"}, &setting{name: "broker"}
	settings := []*setting{redis, broker}
	own := r.nodes
	defer func() { r.nodes = own }()
	for _, s := range settings {
		defer s.stop()
		if err := r.startSetting(ctx, s, len(own)); err != nil {
			return err
		}
		r.nodes = slices.Concat(r.nodes, s.nodes) // A new sale is awaited on these.
		if _, err := r.wins(s.urls[report.ThroughNginx])(ctx, warmUp); err != nil {
			return err
		}
	}
	for range r.Rounds {
		slices.Reverse(settings) // Neither always runs in the other's wake.
		for _, way := range report.Ways {
			peaks := map[*setting]float64{}
			for _, s := range settings {
				peak, err := r.wins(s.urls[way])(ctx, r.runTime())
				if err != nil {
					return err
				}
				peaks[s] = peak
				r.add(report.AnswerRate(s.name, way), peak)
			}
			note("%s: redis %.0f/s, broker %.0f/s", way, peaks[redis], peaks[broker])
			r.add(report.AnswerRatio(way), peaks[broker]/peaks[redis])
			for _, s := range settings {
				if err := r.answerLatency(ctx, s, way, peaks[redis]/2); err != nil {
					return err
				}
			}
		}
	}
	return broker.checkAllWaited()
}

func (r *rates) answerLatency(ctx context.Context, s *setting, way report.Way, rate float64) error {
	server, err := load.NewClient(s.urls[way], connections)
	if err != nil {
		return err
	}
	defer server.Close()
	target, err := r.openHotItem(ctx)
	if err != nil {
		return err
	}
	run, err := r.atFixedRate(ctx, server, target, rate, r.runTime())
	if err != nil {
		return err
	}
	for _, percentile := range report.AnswerPercentiles {
		r.add(report.AnswerLatency(s.name, way, percentile), milliseconds(run.Percentile(float64(percentile))))
	}
	return r.checkKept(ctx, target.ActivityID, run.Steps())
}

// checkAllWaited fails if a node gave up waiting for the broker, which would flatter its rate.
func (s *setting) checkAllWaited() error {
	for _, node := range s.nodes {
		reply, err := node.Do(load.Request{Method: http.MethodGet, Path: "/metrics"})
		if err != nil || !strings.Contains(string(reply.Body), "\nflashsale_unwaited_wins_total 0\n") {
			return errors.Join(errors.New("a node answered wins without waiting for the broker"), err)
		}
	}
	return nil
}

func (r *rates) startSetting(ctx context.Context, s *setting, nodes int) error {
	var addrs []string
	for n := range nodes {
		node, stop, err := r.startNode(ctx, fmt.Sprint("node-", s.name, n+1), "--answer-after", s.name)
		if err != nil {
			return err
		}
		s.stops = append(s.stops, stop)
		client, err := r.newClient("http://" + node.Addr)
		if err != nil {
			return err
		}
		s.nodes, addrs = append(s.nodes, client), append(addrs, node.Addr)
	}
	front := servers.Nginx{Name: "nginx", Port: stack.FreePort(), Nodes: addrs, CouponSyncs: addrs[:1], OrderServices: addrs[:1]}
	s.urls = map[report.Way]string{report.Straight: "http://" + addrs[0], report.ThroughNginx: "http://" + servers.Addr(front.Port)}
	stop, err := r.spawn(ctx, "nginx-"+s.name, front.Spec)
	if err == nil {
		s.stops = append(s.stops, stop)
	}
	return err
}

func (s *setting) stop() {
	for _, stop := range slices.Backward(s.stops) {
		stop()
	}
}
