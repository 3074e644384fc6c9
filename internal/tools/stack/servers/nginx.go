package servers

import (
	"context"
	_ "embed"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"syscall"
	"text/template"

	rules "flashsale/deploy/nginx"
	"flashsale/internal/tools/stack/supervisor"
)

//go:embed nginx.conf.tmpl
var nginxConfig string

var nginxTemplate = template.Must(template.New("nginx.conf").Parse(nginxConfig))

// Nginx is the front door, with the rules that a deployment includes too.
type Nginx struct {
	Name string
	Port int
	// The addresses of the services.
	Nodes, CouponSyncs, OrderServices []string
	// AddressRate limits one client address's requests a second. 0 is no limit.
	AddressRate int
}

// Spec returns how to run nginx.
func (n Nginx) Spec(host Host) (supervisor.Spec, error) {
	program, err := host.find("nginx", "nginx")
	if err != nil {
		return supervisor.Spec{}, err
	}
	files, err := n.files()
	if err != nil {
		return supervisor.Spec{}, err
	}
	// nginx writes its pid once it has its port. Until then, any answer is a stranger's.
	pidFile := host.Folder.Path("run", n.Name, "nginx.pid")
	if err := os.RemoveAll(pidFile); err != nil {
		return supervisor.Spec{}, err
	}
	return supervisor.Spec{
		Name: n.Name,
		Command: func(func(*exec.Cmd) error) (*exec.Cmd, error) {
			cmd := host.command(n.Name, program, "-e", "stderr", "-p", host.Folder.Run(n.Name)+"/", "-c", "nginx.conf")
			return cmd, host.configure(n.Name, files)
		},
		Ready: func(ctx context.Context) error {
			if _, err := os.Stat(pidFile); err != nil {
				return err
			}
			return ProbeNginx(ctx, Addr(n.Port))
		},
		StopSignal: syscall.SIGQUIT,
	}, nil
}

func (n Nginx) files() (map[string]string, error) {
	values := struct {
		Nginx
		User                   string
		OpenFiles, Connections uint64
	}{Nginx: n}

	// Root's workers would run as nobody, who cannot enter the folder.
	if os.Geteuid() == 0 {
		group, err := user.LookupGroupId(strconv.Itoa(os.Getegid()))
		if err != nil {
			return nil, err
		}
		values.User = "root " + group.Name
	}
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return nil, err
	}
	values.OpenFiles = min(limit.Max, 32768)
	values.Connections = values.OpenFiles - 32

	var config strings.Builder
	if err := nginxTemplate.Execute(&config, values); err != nil {
		return nil, err
	}
	files := map[string]string{"nginx.conf": config.String()}
	return files, fs.WalkDir(rules.Files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := rules.Files.ReadFile(path)
		files[path] = string(content)
		return err
	})
}

// ProbeNginx returns nil if nginx answers, whatever the services behind it do.
func ProbeNginx(ctx context.Context, addr string) error {
	return ProbeHTTP(ctx, "http://"+addr+"/metrics", http.StatusNotFound)
}
