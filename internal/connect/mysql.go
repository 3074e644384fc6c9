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
)

// sessionSetup is SQL that MariaDB and MySQL both run. Their variables for the
// isolation level differ. The mode leaves out NO_BACKSLASH_ESCAPES and ANSI_QUOTES.
var sessionSetup = []string{
	"SET NAMES utf8mb4, time_zone = '+00:00', autocommit = 1, sql_mode = 'STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION'",
	"SET wait_timeout = 8", // A frozen service must not keep its row locks.
	"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
}

// MySQL returns a bounded pool for mysql://USER:PASSWORD@HOST:PORT/DATABASE, or
// for a DSN of the driver. Both take the driver's options, such as ?tls=true.
// Sessions are strict, in UTC and READ COMMITTED, and an UPDATE reports the rows
// it matched. The server ends a session that is silent for 8 s, also in a transaction.
func MySQL(rawURL string, tlsConfig *tls.Config) (*sql.DB, error) {
	config, err := mysqlConfig(rawURL, tlsConfig)
	if err != nil {
		return nil, fmt.Errorf("--mysql-url: %w", err)
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fmt.Errorf("--mysql-url: %w", err)
	}
	db := sql.OpenDB(sessionConnector{connector})
	db.SetMaxOpenConns(mysqlPoolSize)
	db.SetMaxIdleConns(mysqlPoolSize)
	db.SetConnMaxIdleTime(mysqlMaxIdle)
	db.SetConnMaxLifetime(30 * time.Minute)
	return db, nil
}

func mysqlConfig(rawURL string, tlsConfig *tls.Config) (*mysql.Config, error) {
	config, err := parseMySQL(rawURL)
	if err != nil {
		return nil, err
	}
	if config.DBName == "" {
		return nil, errors.New("name the database, as in mysql://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	if config.TLSConfig == "true" {
		serverName := config.TLS.ServerName
		config.TLS = cloneTLS(tlsConfig)
		config.TLS.ServerName = serverName
	}
	config.ParseTime, config.Loc = true, time.UTC
	config.InterpolateParams, config.ClientFoundRows = true, true
	config.RejectReadOnly = true // Redial after a failover, instead of staying with the old primary.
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
