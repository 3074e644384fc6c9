package servers

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"flashsale/internal/tools/stack/supervisor"
)

// MySQL is a MariaDB or MySQL server that syncs every commit. Its user
// flashsale owns the databases whose names start with flashsale.
type MySQL struct {
	Name     string
	Port     int
	Password string
	// Extra options override the others.
	Extra []string
}

// URL returns the server's connection string.
func (m MySQL) URL() string {
	return "mysql://flashsale:" + m.Password + "@" + Addr(m.Port) + "/flashsale"
}

// Spec returns how to run the server.
func (m MySQL) Spec(host Host) (supervisor.Spec, error) {
	program, err := host.find("mariadb-server", "mariadbd", "mysqld")
	if err != nil {
		return supervisor.Spec{}, err
	}
	installer, installOptions := program, []string{"--initialize-insecure"}
	options := []string{"--mysqlx=OFF", "--innodb-redo-log-capacity=256M"}
	if filepath.Base(program) == "mariadbd" {
		if installer, err = host.find("mariadb-server", "mariadb-install-db"); err != nil {
			return supervisor.Spec{}, err
		}
		installOptions = []string{"--skip-test-db", "--skip-name-resolve", "--innodb-log-file-size=8M"}
		options = []string{"--innodb-log-file-size=256M"}
	}
	common := []string{"--no-defaults"}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	data := host.Folder.Data(m.Name)
	options = slices.Concat(common, options, []string{
		"--datadir=" + data,
		"--init-file=" + filepath.Join(host.Folder.Run(m.Name), "init.sql"),
		// Relative to the data folder, as a socket's path must be short.
		"--socket=mysql.sock",
		"--pid-file=mysql.pid",
		"--bind-address=127.0.0.1",
		fmt.Sprint("--port=", m.Port),
		"--skip-name-resolve",
		"--skip-log-bin",
		"--performance-schema=OFF",
		"--character-set-server=utf8mb4",
		"--max-connections=500",
		"--innodb-flush-log-at-trx-commit=1",
		"--innodb-buffer-pool-size=1G",
		"--innodb-buffer-pool-dump-at-shutdown=OFF",
		"--innodb-buffer-pool-load-at-startup=OFF",
	}, m.Extra)
	initSQL := lines([]string{
		"CREATE DATABASE IF NOT EXISTS flashsale;",
		"CREATE USER IF NOT EXISTS flashsale@'127.0.0.1';",
		"ALTER USER flashsale@'127.0.0.1' IDENTIFIED BY '" + m.Password + "';",
		"GRANT ALL ON `flashsale%`.* TO flashsale@'127.0.0.1';",
		"GRANT PROCESS ON *.* TO flashsale@'127.0.0.1';",
	})

	// The system tables are made beside the data folder and then moved in, so
	// that a half-made set is never taken for data.
	install := func(run func(*exec.Cmd) error) error {
		draft := m.Name + ".new"
		if err := os.RemoveAll(host.Folder.Data(draft)); err != nil {
			return err
		}
		args := slices.Concat(common, installOptions, []string{"--datadir=./data/" + draft})
		if err := run(m.command(host, installer, args)); err != nil {
			return err
		}
		if err := os.Remove(data); err != nil {
			return err
		}
		return os.Rename(host.Folder.Data(draft), data)
	}
	return supervisor.Spec{
		Name: m.Name,
		Command: func(run func(*exec.Cmd) error) (*exec.Cmd, error) {
			if err := host.configure(m.Name, map[string]string{"init.sql": initSQL}); err != nil {
				return nil, err
			}
			entries, err := os.ReadDir(data)
			if err == nil && len(entries) == 0 {
				err = install(run)
			}
			return m.command(host, program, options), err
		},
		Ready: func(ctx context.Context) error { return ProbeMySQL(ctx, m.URL()) },
	}, nil
}

// command gives the server a temporary folder of its own. At its start it
// deletes every temporary table there, which in a shared one hits other servers.
func (m MySQL) command(host Host, program string, args []string) *exec.Cmd {
	cmd := host.command(m.Name, program, args...)
	cmd.Env = append(cmd.Env, "TMPDIR="+host.Folder.Run(m.Name))
	return cmd
}

// ProbeMySQL returns nil if the server lets the URL's user into its database.
func ProbeMySQL(ctx context.Context, rawURL string) error {
	parsed, err := url.Parse(rawURL)
	if err != nil {
		return err
	}
	config := mysql.NewConfig()
	config.Net, config.Addr, config.DBName = "tcp", parsed.Host, strings.TrimPrefix(parsed.Path, "/")
	config.User = parsed.User.Username()
	config.Passwd, _ = parsed.User.Password()
	config.TLSConfig, config.Logger = "preferred", &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		return err
	}
	return conn.Close()
}
