// Package servers knows how to run private Redis, RabbitMQ, ZooKeeper, MySQL
// and nginx servers on loopback, as root or as an ordinary user. Each writes
// its configuration before every start, and comes up from an empty data folder.
package servers

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"flashsale/internal/tools/stack/supervisor"
)

// Host is where servers run.
type Host struct {
	Folder supervisor.Folder
	// Prefix, if set, is an installation whose programs come before the system's.
	Prefix string
}

// Recipe is a server that knows how to run on a host. Spec fails if its programs are missing.
type Recipe interface {
	Spec(Host) (supervisor.Spec, error)
}

// Addr returns the loopback address with that port.
func Addr(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// find returns the first of the programs that is installed, preferring the
// prefix. Servers are often in folders that an ordinary user's PATH lacks.
func (h Host) find(debianPackage string, programs ...string) (string, error) {
	for _, dir := range h.searchPath() {
		for _, program := range programs {
			if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(path) {
				return path, nil
			}
		}
	}
	return "", missing(programs[0], debianPackage)
}

func missing(what, debianPackage string) error {
	return fmt.Errorf("%s is not installed; on Debian it is in the package %s", what, debianPackage)
}

func (h Host) searchPath() []string {
	// RabbitMQ's own folder comes first: the rabbitmq-server on the PATH is a
	// wrapper, which insists on its own user or working directory.
	var dirs []string
	if h.Prefix != "" {
		dirs = append(dirs, filepath.Join(h.Prefix, "lib/rabbitmq/sbin"), filepath.Join(h.Prefix, "bin"), filepath.Join(h.Prefix, "sbin"))
	}
	dirs = append(dirs, "/usr/lib/rabbitmq/bin")
	return slices.Concat(dirs, filepath.SplitList(os.Getenv("PATH")), []string{"/usr/local/sbin", "/usr/sbin"})
}

// command returns a command with a clean environment, so that neither our
// secrets nor the settings of the system's own servers reach it.
func (h Host) command(name, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{
		"PATH=" + strings.Join(append(h.searchPath(), "/usr/bin", "/bin"), string(filepath.ListSeparator)),
		"HOME=" + h.Folder.Run(name),
		"LANG=C.UTF-8",
	}
	return cmd
}

// configure makes sure of a server's data folder and writes its files.
func (h Host) configure(name string, files map[string]string) error {
	if err := os.MkdirAll(h.Folder.Data(name), 0o700); err != nil {
		return err
	}
	for file, content := range files {
		path := filepath.Join(h.Folder.Run(name), file)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func lines(groups ...[]string) string { return strings.Join(slices.Concat(groups...), "\n") + "\n" }
