package main

import "time"

// processFlags say how one service process presents itself.
type processFlags struct {
	Listen string `default:"${listen}" help:"Address to serve HTTP on."`
	Name   string `help:"Name in the cluster view. The default is the host name and port."`
	Pprof  string `placeholder:"ADDR" help:"Serve Go profiles on this private address."`
}

// serverFlags locate the servers that every service uses.
type serverFlags struct {
	RedisURL      string   `required:"" name:"redis-url" placeholder:"URL" help:"redis://, redis+sentinel:// or redis+cluster:// URL; rediss… for TLS."`
	AMQPURL       []string `required:"" name:"amqp-url" placeholder:"URL" help:"amqp:// or amqps:// URL of each RabbitMQ member."`
	Zookeeper     []string `required:"" placeholder:"HOST:PORT" help:"Address of each ZooKeeper server."`
	ZookeeperAuth string   `placeholder:"USER:PASSWORD" help:"Digest credentials. With them, nobody else can read or write our znodes."`
	ZookeeperTLS  bool     `name:"zookeeper-tls" help:"Reach ZooKeeper over TLS."`
	TLSCAFile     string   `name:"tls-ca-file" placeholder:"FILE" help:"PEM file of the authorities that sign the servers' certificates. The default is the system's."`
	TLSCertFile   string   `name:"tls-cert-file" placeholder:"FILE" help:"PEM file of a client certificate, for servers that ask for one."`
	TLSKeyFile    string   `name:"tls-key-file" placeholder:"FILE" help:"PEM file of that certificate's key."`
}

// ledgerFlags locate the SQL database.
type ledgerFlags struct {
	MySQLURL string `required:"" name:"mysql-url" placeholder:"URL" help:"mysql://USER:PASSWORD@HOST:PORT/DATABASE; add ?ssl-mode=VERIFY_IDENTITY for TLS."`
}

// The groups below are also flags of `up`, which passes them on.

type logFlags struct {
	LogLevel  string `default:"info" enum:"debug,info,warn,error" help:"Least level to log: ${enum}."`
	LogFormat string `default:"json" enum:"json,text" help:"Format of log lines: ${enum}."`
}

// adminFlags belong to coupon-sync and order-service.
type adminFlags struct {
	AdminToken string `placeholder:"TOKEN" help:"Bearer token of an owner, at least 16 characters. Unlike a key, it works without MySQL."`
	Demo       bool   `help:"Switch on accounts, payment without money and simulated crowds. Never for a real shop."`
}

// shopperFlags belong to node and order-service.
type shopperFlags struct {
	JWTSecret   string   `name:"jwt-secret" placeholder:"SECRET" help:"HS256 key of shoppers' tokens, at least 32 bytes."`
	JWKSURL     string   `name:"jwks-url" placeholder:"URL" help:"Key set of the shop's own login. Needs --jwt-issuer and --jwt-audience."`
	JWTIssuer   string   `name:"jwt-issuer" help:"The iss that tokens must carry."`
	JWTAudience string   `name:"jwt-audience" help:"The aud that tokens must carry."`
	CORSOrigins []string `name:"cors-origins" placeholder:"ORIGIN" help:"Storefront origins that may call the shopper routes, such as https://*.shop.example or capacitor://localhost."`
}

type nodeFlags struct {
	AnswerAfter       string        `default:"redis" enum:"redis,broker" help:"Answer a win once redis has it, or once the broker has too, which keeps it through any two faults."`
	ClaimRate         int           `default:"5" help:"Claims a second for one shopper and activity, over all nodes. 0 lifts the limit."`
	MaxBacklog        int           `default:"200000" help:"Won claims that may wait to be stored, per activity and per node, before claims get 503."`
	RefreshInterval   time.Duration `default:"500ms" help:"Age at which a node rereads its copies from Redis. 0 leaves all news to ZooKeeper."`
	RedisWaitReplicas int           `help:"Replicas that must have a win before it is announced."`
}

type couponSyncFlags struct {
	UpstreamURL      string        `name:"upstream-url" placeholder:"URL" help:"Coupon service to poll for activities."`
	UpstreamToken    string        `placeholder:"TOKEN" help:"Bearer token for the coupon service."`
	UpstreamInterval time.Duration `default:"5s" help:"Time between polls."`
	UpstreamMissing  string        `default:"keep" enum:"keep,disable" help:"What to do with a polled activity that two polls in a row have not listed: ${enum}."`
	ArchiveAfter     time.Duration `default:"24h" help:"How long an activity stays listed once it is over."`
	BeaconURL        string        `name:"beacon-url" placeholder:"URL" help:"Address of a drand chain. Draws defined from then on wait for its public randomness."`
}

type orderServiceFlags struct {
	PaymentSecret string          `placeholder:"whsec_…" help:"Key that signs payment notices. Without it, the route is off."`
	CheckoutToken string          `placeholder:"TOKEN" help:"Second bearer token, good for coupons and events only."`
	WebhookURL    string          `name:"webhook-url" placeholder:"URL" help:"Where to push events."`
	WebhookSecret string          `placeholder:"whsec_…" help:"Key that signs pushed events."`
	WebhookBatch  int             `placeholder:"N" help:"Push up to this many events at once, at most 1,000, as a list under data. Without it, each is pushed by itself."`
	Accounts      bool            `help:"Switch on built-in accounts."`
	PublicURL     string          `name:"public-url" placeholder:"URL" help:"Where shoppers reach the shop. Simulated crowds go there."`
	ShopName      string          `placeholder:"NAME" help:"The name at the top of the shop."`
	ShopLogoURL   string          `name:"shop-logo-url" placeholder:"URL" help:"A picture to stand beside that name."`
	LoginURL      string          `name:"login-url" placeholder:"URL" help:"The shop's own login page, which sends shoppers back to /#token=JWT."`
	PayURL        string          `name:"pay-url" placeholder:"URL" help:"The shop's own checkout page. The pay button leads there, with ?order_id=."`
	RetryDelays   []time.Duration `default:"500ms,1s,2s,4s" help:"Waits before each new try of a message that failed. After the last it is a dead letter."`
}
