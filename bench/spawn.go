package main

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/supervisor"
)

// spawn runs a process until stop is called or the cluster is closed.
func (c *cluster) spawn(ctx context.Context, name string, spec func(servers.Host) (supervisor.Spec, error)) (stop func(), err error) {
	keeper, err := supervisor.Open(filepath.Join(c.scratch, name), os.Stderr)
	if err != nil {
		return nil, err
	}
	stop = sync.OnceFunc(keeper.Close)
	c.onClose(stop)
	child, err := spec(servers.Host{Folder: keeper.Folder()})
	if err != nil {
		return nil, err
	}
	return stop, keeper.Start(ctx, child)
}

// startSelf runs a command of this program in a process of its own, as a node has.
func (c *cluster) startSelf(ctx context.Context, addr string, env []string, args ...string) (stop func(), err error) {
	return c.spawn(ctx, args[0], func(servers.Host) (supervisor.Spec, error) {
		self, err := os.Executable()
		return supervisor.Spec{
			Name: args[0], CoarseTimers: true,
			Command: func(func(*exec.Cmd) error) (*exec.Cmd, error) {
				command := exec.Command(self, args...) // This program, which the supervisor stops.
				command.Env = append(os.Environ(), env...)
				return command, nil
			},
			Ready: func(ctx context.Context) error { return servers.ProbeHTTP(ctx, "http://"+addr, http.StatusNotFound) },
		}, err
	})
}

// startNode adds a node with more flags, which the cluster's nginx does not know.
func (c *cluster) startNode(ctx context.Context, name string, flags ...string) (node stack.Process, stop func(), err error) {
	env, err := stack.ServiceEnv(c.dir, stack.ServiceName(sale.RoleNode, 1))
	if err != nil {
		return node, nil, err
	}
	node = stack.Process{Name: name, Addr: servers.Addr(stack.FreePort()), Pprof: servers.Addr(stack.FreePort())}
	stop, err = c.spawn(ctx, name, func(servers.Host) (supervisor.Spec, error) {
		return supervisor.Spec{
			Name: name, CoarseTimers: true, Ready: node.Probe,
			Command: func(func(*exec.Cmd) error) (*exec.Cmd, error) {
				command := exec.Command(c.program, append([]string{sale.RoleNode, "--name", name, "--listen", node.Addr, "--pprof", node.Pprof}, flags...)...)
				command.Env = append(stack.CleanEnv(), env...)
				return command, nil
			},
		}, nil
	})
	if err != nil {
		return node, nil, err
	}
	node.PID, _ = supervisor.Folder(filepath.Join(c.scratch, name)).Running(name)
	c.guests = append(c.guests, node)
	end := stop
	return node, func() {
		end()
		c.guests = slices.DeleteFunc(c.guests, func(guest stack.Process) bool { return guest == node })
	}, nil
}

// startCeiling serves the empty handler on a port for each node, and puts an
// nginx with the cluster's configuration in front of them.
func (c *cluster) startCeiling(ctx context.Context) (straightURL, nginxURL string, err error) {
	front := servers.Nginx{Name: "nginx", Port: stack.FreePort()}
	for range c.nodes {
		front.Nodes = append(front.Nodes, servers.Addr(stack.FreePort()))
	}
	front.CouponSyncs, front.OrderServices = front.Nodes[:1], front.Nodes[:1]
	if _, err := c.startSelf(ctx, front.Nodes[len(front.Nodes)-1], nil, append([]string{"ceiling"}, front.Nodes...)...); err != nil {
		return "", "", err
	}
	_, err = c.spawn(ctx, "ceiling-nginx", front.Spec)
	return "http://" + front.Nodes[0], "http://" + servers.Addr(front.Port), err
}
