// Command flashsale runs flash sales and coupon drops: the services, a local
// cluster of them, and the admin's tools.
package main

import (
	"context"
	"os"
	"os/signal"
	"reflect"
	"syscall"
	"time"
	_ "time/tzdata" // Imports name their time zone, and not every host has the database.

	"github.com/alecthomas/kong"
)

type cli struct {
	Up           upCommand           `cmd:"" help:"Run a private cluster of the real servers, in the foreground."`
	Node         nodeCommand         `cmd:"" set:"listen=127.0.0.1:8081" help:"Run a node against your own servers."`
	CouponSync   couponSyncCommand   `cmd:"" set:"listen=127.0.0.1:8082" help:"Run coupon-sync against your own servers."`
	OrderService orderServiceCommand `cmd:"" set:"listen=127.0.0.1:8083" help:"Run order-service against your own servers."`
	Activity     activityCommand     `cmd:"" help:"Manage the catalog."`
	Orders       ordersCommand       `cmd:"" help:"Export orders."`
	Report       reportCommand       `cmd:"" help:"Show an activity's orders, revenue and coupons."`
	Coupons      couponsCommand      `cmd:"" help:"Manage the coupons of an item."`
	Blocks       blocksCommand       `cmd:"" help:"Keep shoppers out of every sale."`
	Shoppers     shoppersCommand     `cmd:"" help:"Erase a shopper."`
	Keys         keysCommand         `cmd:"" help:"Manage the keys of staff."`
	Whoami       whoamiCommand       `cmd:"" help:"Show the name and the role of your token."`
	Log          logCommand          `cmd:"" help:"Show who changed what."`
	DeadLetters  deadLettersCommand  `cmd:"" help:"List and replay the messages that could not be stored."`
	Webhook      webhookCommand      `cmd:"" help:"Show or move the webhook's position in the events."`
	Audit        auditCommand        `cmd:"" help:"Check the seven promises. The exit code is 7 if one is broken."`
	Draw         drawCommand         `cmd:"" help:"Check a draw, as anyone can."`
	Cluster      clusterCommand      `cmd:"" help:"Show the members, the leader and the servers."`
	Bench        benchCommand        `cmd:"" help:"Race simulated shoppers in a rehearsal, report speed and the audit, and remove it."`
	Token        tokenCommand        `cmd:"" help:"Sign a shopper's token."`
	DeployFiles  deployFilesCommand  `cmd:"" help:"Write out the nginx rules, systemd units and alert rules."`
	Version      versionCommand      `cmd:"" help:"Print the version."`
}

func newParser(commands *cli) *kong.Kong {
	return kong.Must(commands,
		kong.Name("flashsale"),
		kong.Description("Flash sales and coupon drops that never oversell and never lose a win."),
		kong.DefaultEnvars("FLASHSALE"),
		kong.TypeMapper(reflect.TypeFor[time.Time](), kong.MapperFunc(readTimeFlag)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
}

func main() {
	parser := newParser(&cli{})
	command, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	command.BindTo(ctx, (*context.Context)(nil))
	err = command.Run()
	stop()
	parser.FatalIfErrorf(withExitCode(err))
}
