package connect

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

const (
	mysqlDialTimeout = 3 * time.Second
	// mysqlGreetTimeout also covers the login, which a frozen server never answers.
	mysqlGreetTimeout = 5 * time.Second
	mysqlPoolSize     = 24
	// mysqlMaxIdle is well below the session's wait_timeout, so the pool hangs up first.
	mysqlMaxIdle = 4 * time.Second
	// mysqlConnLifetime bounds how long a connection that only reads stays with a demoted primary.
	mysqlConnLifetime = time.Minute
)

// sessionSetup is SQL that MariaDB and MySQL both run. Their variables for the
// isolation level differ. The mode leaves out NO_BACKSLASH_ESCAPES and ANSI_QUOTES.
var sessionSetup = []string{
	"SET NAMES utf8mb4, time_zone = '+00:00', autocommit = 1, sql_mode = 'STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION'",
	// A frozen service must not keep its row locks. Nor may a statement wait for a lock
	// much longer than its request does: the server keeps the connection until then.
	"SET wait_timeout = 8, innodb_lock_wait_timeout = 5, lock_wait_timeout = 5",
	"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
}

// MySQL returns a bounded pool for mysql://USER:PASSWORD@HOST:PORT/DATABASE, or
// for a DSN of the driver. Both take the driver's options, such as ?tls=true, and ssl-mode.
// Sessions are strict, in UTC and READ COMMITTED, and an UPDATE reports the rows
// it matched. The server ends a session that is silent for 8 s, also in a transaction.
func MySQL(rawURL string, tlsConfig *tls.Config) (*sql.DB, error) {
	db, err := openMySQL(rawURL, tlsConfig, true)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(mysqlPoolSize)
	db.SetMaxIdleConns(mysqlPoolSize)
	db.SetConnMaxIdleTime(mysqlMaxIdle)
	db.SetConnMaxLifetime(mysqlConnLifetime)
	return db, nil
}

// MySQLDirect is MySQL for probes. It logs in anew for each statement, so it
// waits behind no other work, and it passes on what a read-only server says.
func MySQLDirect(rawURL string, tlsConfig *tls.Config) (*sql.DB, error) {
	db, err := openMySQL(rawURL, tlsConfig, false)
	if err == nil {
		db.SetMaxIdleConns(0)
	}
	return db, err
}

// openMySQL with leaveReadOnly dials again after a failover, instead of staying
// with the old primary. The driver then reports only a bad connection.
func openMySQL(rawURL string, tlsConfig *tls.Config, leaveReadOnly bool) (*sql.DB, error) {
	config, err := mysqlConfig(rawURL, tlsConfig)
	if err != nil {
		return nil, fmt.Errorf("--mysql-url: %w", err)
	}
	config.RejectReadOnly = leaveReadOnly
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fmt.Errorf("--mysql-url: %w", err)
	}
	return sql.OpenDB(sessionConnector{connector}), nil
}

func mysqlConfig(rawURL string, tlsConfig *tls.Config) (*mysql.Config, error) {
	config, err := parseMySQL(rawURL)
	if err != nil {
		return nil, err
	}
	if config.DBName == "" {
		return nil, errors.New("name the database, as in mysql://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	if err := secureMySQL(config, cloneTLS(tlsConfig)); err != nil {
		return nil, err
	}
	config.ParseTime, config.Loc = true, time.UTC
	config.InterpolateParams, config.ClientFoundRows = true, true
	config.Timeout = cmp.Or(config.Timeout, mysqlDialTimeout)
	config.Logger = mysqlLog{}
	return config, nil
}

// parseMySQL drops the parsers' errors, which quote their input.
func parseMySQL(rawURL string) (*mysql.Config, error) {
	if !strings.HasPrefix(rawURL, "mysql://") && !strings.HasPrefix(rawURL, "mariadb://") {
		config, err := mysql.ParseDSN(rawURL)
		if err != nil || strings.HasPrefix(config.Passwd, "//") {
			return nil, errors.New("must be mysql://USER:PASSWORD@HOST:PORT/DATABASE or USER:PASSWORD@tcp(HOST:PORT)/DATABASE")
		}
		return config, nil
	}
	u, err := url.Parse(rawURL)
	if err != nil || u.Hostname() == "" || u.Fragment != "" || strings.Contains(u.Path, "@") {
		return nil, errMalformedURL
	}
	addr := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306"))
	config, err := mysql.ParseDSN("tcp(" + addr + ")/?" + u.Query().Encode())
	if err != nil {
		return nil, errors.New("an option after '?' has a value that the driver does not take")
	}
	config.User, config.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	config.Passwd, _ = u.User.Password()
	return config, nil
}

type sessionConnector struct{ driver.Connector }

func (c sessionConnector) Connect(ctx context.Context) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, mysqlGreetTimeout)
	defer cancel()
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	session, ok := conn.(driver.ExecerContext)
	if !ok {
		return nil, errors.Join(errors.New("the MySQL driver cannot run statements"), conn.Close())
	}
	for _, statement := range sessionSetup {
		if _, err := session.ExecContext(ctx, statement, nil); err != nil {
			return nil, errors.Join(fmt.Errorf("set up the SQL session: %w", err), conn.Close())
		}
	}
	return conn, nil
}
