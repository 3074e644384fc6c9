package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/client"
	"flashsale/internal/tools/stack"
)

// localFlags locate a cluster that `up` runs.
type localFlags struct {
	Dir string `default:".flashsale" placeholder:"DIR" help:"Folder of a running 'flashsale up', which supplies what other flags do not (default ${default})."`
}

// clientFlags belong to every command that calls the admin API.
type clientFlags struct {
	URL        string `name:"url" placeholder:"URL" help:"Address of the cluster."`
	AdminToken string `placeholder:"TOKEN" help:"The admin token, or your key's token."`
	localFlags
	outputFlags
}

var errNoCluster = errors.New("no cluster found")

// localCluster reads stack.json. If there is none, its error offers the flags in otherwise.
func (f localFlags) localCluster(otherwise string) (stack.Info, error) {
	info, err := stack.ReadInfo(f.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w in %s: start one with `flashsale up`, name its folder with --dir, or pass %s", errNoCluster, f.Dir, otherwise)
	}
	return info, err
}

// connect returns a client of the cluster that the flags name. It does not dial.
func (f *clientFlags) connect() (*client.Client, error) {
	address, adminToken := f.URL, f.AdminToken
	if address != "" {
		if _, err := client.New(address, adminToken); err != nil {
			return nil, sale.Invalid("--url", "%v", err)
		}
		if adminToken == "" && !isLoopback(address) {
			// The local cluster's token must not travel to another machine.
			return nil, sale.Errorf(sale.CodeUnauthorized, "--url needs --admin-token or FLASHSALE_ADMIN_TOKEN")
		}
	}
	if address == "" || adminToken == "" {
		info, err := f.localCluster("--url and --admin-token")
		if err != nil {
			return nil, err
		}
		address, adminToken = cmp.Or(address, info.URL), cmp.Or(adminToken, info.AdminToken)
	}
	return client.New(address, adminToken)
}

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

// report connects, asks, and shows the answer.
func report[T any](flags *clientFlags, describe func(T) string, ask func(*client.Client) (T, error)) error {
	admin, err := flags.connect()
	if err != nil {
		return err
	}
	answer, err := ask(admin)
	if err != nil {
		return err
	}
	return show(flags.outputFlags, answer, describe)
}
