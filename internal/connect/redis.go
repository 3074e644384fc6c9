package connect

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const (
	// redisTimeout bounds one dial, read or write, so that a resend fits a claim's deadline.
	redisTimeout = time.Second
	// redisSlotsMaxAge bounds how long a cluster client in use can miss a failover.
	redisSlotsMaxAge = time.Second
	redisPoolSize    = 64
	// redisConnLifetime bounds how long an address that has moved, or a login that
	// was withdrawn, goes unnoticed.
	redisConnLifetime = time.Minute
)

// redisURL is a connection string, which unlike a URL may list several hosts.
type redisURL struct {
	secure   bool
	topology string // "", "sentinel" or "cluster"
	addrs    []string
	user     *url.Userinfo
	path     string
	query    url.Values
}

// Redis returns a client for one of these forms, each with rediss for TLS:
//
//	redis://[USER:PASSWORD@]HOST[:PORT][/DB]
//	redis+sentinel://[USER:PASSWORD@]HOST:PORT,…/MASTER[/DB][?sentinel_username=&sentinel_password=]
//	redis+cluster://[USER:PASSWORD@]HOST:PORT,…
//
// It is a *redis.ClusterClient for the last, and a *redis.Client otherwise.
func Redis(rawURL string, tlsConfig *tls.Config) (redis.UniversalClient, error) {
	client, err := newRedis(rawURL, tlsConfig)
	if err != nil {
		return nil, fmt.Errorf("--redis-url: %w", err)
	}
	return client, nil
}

func newRedis(rawURL string, tlsConfig *tls.Config) (redis.UniversalClient, error) {
	u, err := parseRedisURL(rawURL)
	if err != nil {
		return nil, err
	}
	routeRedisLogs()
	options := &redis.UniversalOptions{
		Addrs:                 u.addrs,
		Username:              u.user.Username(),
		Protocol:              2, // RESP3 costs a look for pushed messages on every command.
		DisableIdentity:       true,
		ContextTimeoutEnabled: true,
		DialTimeout:           redisTimeout,
		DialerRetries:         1,
		ReadTimeout:           redisTimeout,
		WriteTimeout:          redisTimeout,
		MinRetryBackoff:       10 * time.Millisecond,
		MaxRetryBackoff:       100 * time.Millisecond,
		PoolSize:              redisPoolSize,
		ConnMaxLifetime:       redisConnLifetime,
		ConnMaxLifetimeJitter: redisConnLifetime / 4,
		FailingTimeoutSeconds: 1,

		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
	options.Password, _ = u.user.Password()
	if u.secure {
		options.TLSConfig = cloneTLS(tlsConfig)
	}
	database := u.path
	if u.topology == "sentinel" {
		if options.MasterName, database, _ = strings.Cut(u.path, "/"); options.MasterName == "" {
			return nil, errors.New("name the master after the sentinels, as in redis+sentinel://HOST:PORT/MASTER")
		}
		options.SentinelUsername, options.SentinelPassword = u.query.Get("sentinel_username"), u.query.Get("sentinel_password")
		u.query.Del("sentinel_username")
		u.query.Del("sentinel_password")
	}
	if len(u.query) > 0 {
		return nil, errors.New("the only options are sentinel_username and sentinel_password, for redis+sentinel://")
	}
	if options.DB, err = strconv.Atoi(cmp.Or(database, "0")); err != nil || options.DB < 0 {
		return nil, errors.New("the database must be a number")
	}
	return redisClient(u.topology, options)
}

func redisClient(topology string, options *redis.UniversalOptions) (redis.UniversalClient, error) {
	switch topology {
	case "sentinel":
		return redis.NewFailoverClient(options.Failover()), nil
	case "cluster":
		if options.DB != 0 {
			return nil, errors.New("a cluster has only database 0")
		}
		cluster := options.Cluster()
		cluster.ClusterStateReloadInterval = redisSlotsMaxAge
		return redis.NewClusterClient(cluster), nil
	default:
		if len(options.Addrs) > 1 {
			return nil, errors.New("several hosts need redis+sentinel:// or redis+cluster://")
		}
		return redis.NewClient(options.Simple()), nil
	}
}

func parseRedisURL(rawURL string) (redisURL, error) {
	scheme, rest, _ := strings.Cut(rawURL, "://")
	base, topology, _ := strings.Cut(scheme, "+")
	if base != "redis" && base != "rediss" || topology != "" && topology != "sentinel" && topology != "cluster" {
		return redisURL{}, errors.New("must start with redis://, redis+sentinel:// or redis+cluster://, or rediss… for TLS")
	}
	end := strings.IndexAny(rest+"/", "/?#")
	start := strings.LastIndex(rest[:end], "@") + 1
	parsed, err := url.Parse("redis://" + rest[:start] + "hosts" + rest[end:])
	if err != nil || strings.Contains(rest, "#") {
		return redisURL{}, errMalformedURL
	}
	u := redisURL{secure: base == "rediss", topology: topology, user: parsed.User, path: strings.Trim(parsed.Path, "/")}
	if u.query, err = url.ParseQuery(parsed.RawQuery); err != nil {
		return redisURL{}, errMalformedURL
	}
	defaultPort := "6379"
	if topology == "sentinel" {
		defaultPort = "26379"
	}
	for host := range strings.SplitSeq(rest[start:end], ",") {
		one, err := url.Parse("//" + host)
		if err != nil || one.Hostname() == "" {
			return redisURL{}, errMalformedURL
		}
		u.addrs = append(u.addrs, net.JoinHostPort(one.Hostname(), cmp.Or(one.Port(), defaultPort)))
	}
	return u, nil
}

var errMalformedURL = errors.New("is not a URL with a host; percent-encode any special character of the password")
