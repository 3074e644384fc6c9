package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"flashsale/internal/token"
	"flashsale/internal/tools/demo"
	"flashsale/internal/tools/stack"
)

const maxProcessesPerRole = 64

type upCommand struct {
	Dir         string `default:".flashsale" help:"Folder for data, logs and generated secrets."`
	Port        int    `default:"8080" help:"Loopback port of the shop and the API. 0 picks a free one."`
	Nodes       int    `default:"3" help:"Number of nodes."`
	AddressRate int    `help:"Requests a second that nginx lets one client address make to the shopper API. 0 is no limit."`

	upLayoutFlags `group:"Layout, for tests and experiments"`

	logFlags          `group:"Passed on to the services"`
	adminFlags        `group:"Passed on to the services"`
	shopperFlags      `group:"Passed on to the services"`
	nodeFlags         `group:"Passed on to the services"`
	couponSyncFlags   `group:"Passed on to the services"`
	orderServiceFlags `group:"Passed on to the services"`
}

type upLayoutFlags struct {
	CouponSyncs   int               `default:"1" help:"Number of coupon-syncs."`
	OrderServices int               `default:"1" help:"Number of order-services."`
	Prefix        string            `placeholder:"DIR" help:"Prefer the servers installed under this prefix to the system's."`
	Only          []string          `placeholder:"NAME" help:"Start only these processes."`
	External      []string          `placeholder:"SERVER" help:"Do not start these servers; the services find them by their FLASHSALE_ variables."`
	Via           map[string]string `placeholder:"[SERVICE/]SERVER=HOST:PORT" help:"Have services dial a proxy in place of a server."`
	Profile       bool              `help:"Have each service serve Go profiles, at its pprof address in stack.json."`
}

func (c *upCommand) Validate() error {
	for flag, count := range map[string]int{"nodes": c.Nodes, "coupon-syncs": c.CouponSyncs, "order-services": c.OrderServices} {
		if count < 1 || count > maxProcessesPerRole {
			return fmt.Errorf("--%s must be from 1 to %d", flag, maxProcessesPerRole)
		}
	}
	switch {
	case c.Port < 0 || c.Port > 65535:
		return errors.New("--port must be from 0 to 65535")
	case c.AddressRate < 0:
		return errors.New("--address-rate must not be negative")
	case c.Dir == "":
		return errors.New("--dir must name a folder")
	}
	return nil
}

func (c *upCommand) Run(ctx context.Context) error {
	// The children have groups of their own, so a closed terminal reaches only us.
	if !signal.Ignored(syscall.SIGHUP) {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	// Nor may a closed pipe end us before they are stopped.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	err := c.run(ctx)
	if ctx.Err() != nil {
		return nil // Being stopped while starting is no failure.
	}
	return err
}

func (c *upCommand) run(ctx context.Context) error {
	config, err := c.config()
	if err != nil {
		return err
	}
	config.Starting = func() { fmt.Printf("Starting a cluster in %s …\n", c.Dir) }
	cluster, err := stack.Start(ctx, config)
	if err != nil {
		return err
	}
	defer cluster.Close()

	info := cluster.Info()
	var invitation, signIn string
	if c.Demo && len(c.Only) == 0 {
		if invitation, err = startDemo(ctx, info); err != nil {
			return fmt.Errorf("open the demo sale: %w", err)
		}
		signIn = "#token=" + url.QueryEscape(info.AdminToken)
	}
	if err := cluster.Publish(); err != nil {
		return err
	}
	fmt.Println("\nflashsale is up. Ctrl-C stops it.")
	if _, ok := info.Process(stack.Nginx); ok {
		fmt.Printf("\n  Shop     %[1]s/\n  Console  %[1]s/console/%s", info.URL, signIn)
	}
	fmt.Printf("\n  Secrets  %s\n  Logs     %s\n%s", filepath.Join(c.Dir, "stack.json"), filepath.Join(c.Dir, "logs"), invitation)

	<-ctx.Done()
	fmt.Println("\nStopping …")
	return nil
}

func (c *upCommand) config() (stack.Config, error) {
	binary, err := os.Executable()
	if err != nil {
		return stack.Config{}, err
	}
	prefix := c.Prefix
	if prefix != "" {
		prefix = kong.ExpandPath(prefix)
	}
	return stack.Config{
		Dir: c.Dir, Port: c.Port, AddressRate: c.AddressRate, Binary: binary, Profile: c.Profile,
		Prefix: prefix, Only: c.Only, External: c.External, Via: c.Via, Report: os.Stderr,
		Secrets: stack.Secrets{
			AdminToken: c.AdminToken, CheckoutToken: c.CheckoutToken, PaymentSecret: c.PaymentSecret,
			JWTSecret: c.JWTSecret, JWTIssuer: c.JWTIssuer, JWTAudience: c.JWTAudience,
		},
		Node:       stack.Service{Count: c.Nodes, Env: asEnvironment(&c.logFlags, &c.shopperFlags, &c.nodeFlags)},
		CouponSync: stack.Service{Count: c.CouponSyncs, Env: asEnvironment(&c.logFlags, &c.adminFlags, &c.couponSyncFlags)},
		OrderService: stack.Service{
			Count: c.OrderServices, Env: asEnvironment(&c.logFlags, &c.adminFlags, &c.shopperFlags, &c.orderServiceFlags),
		},
	}, nil
}

// asEnvironment spells the values of flag groups as the variables that set them.
func asEnvironment(groups ...any) []string {
	var env []string
	for _, group := range groups {
		for _, flag := range kong.Must(group, kong.DefaultEnvars("FLASHSALE"), kong.NoDefaultHelp()).Model.Flags {
			value := fmt.Sprint(flag.Target)
			if flag.Target.Kind() == reflect.Slice {
				var elements []string
				for _, element := range flag.Target.Seq2() {
					elements = append(elements, fmt.Sprint(element))
				}
				value = kong.JoinEscaped(elements, ',')
			}
			if value != "" || flag.HasDefault {
				env = append(env, flag.Envs[0]+"="+value)
			}
		}
	}
	return env
}

// startDemo opens the demo sale, and keeps a draw going until ctx ends.
func startDemo(ctx context.Context, info stack.Info) (invitation string, err error) {
	signer := token.Config{Secret: info.JWTSecret, Issuer: info.JWTIssuer, Audience: info.JWTAudience}
	sign := func(shopperID string) string { return signer.Sign(shopperID, time.Now().Add(24*time.Hour)) }
	sales, err := demo.New(info.URL, info.AdminToken, sign)
	if err != nil {
		return "", err
	}
	claimURL, err := sales.Open(ctx)
	if err != nil {
		return "", err
	}
	go sales.KeepDraw(ctx)
	shopper := "guest-" + strings.ToLower(rand.Text()[:8])
	return fmt.Sprintf("\nA demo sale and a draw are open. Visit the shop, or claim a coupon as a new shopper:\n\n"+
		"  curl -X POST %s%s -H 'Authorization: Bearer %s'\n\n",
		info.URL, claimURL, sign(shopper)), nil
}
