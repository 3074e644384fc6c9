package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func repositoryFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../..", name))
	require.NoError(t, err)
	return string(content)
}

// assignments finds the NAME=value lines of a text.
func assignments(text string) map[string]string {
	values := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^([A-Z_]+)=(.*)$`).FindAllStringSubmatch(text, -1) {
		values[match[1]] = match[2]
	}
	return values
}

func newSecrets(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "../../deploy/new-secrets", args...).Output()
	require.NoError(t, err)
	return string(output)
}

// requireAccepted parses a command line under the variables that have a value,
// and returns the names of all that the command reads.
func requireAccepted(t *testing.T, args []string, variables map[string]string) []string {
	t.Helper()
	for name, value := range variables {
		if value != "" {
			t.Setenv(name, value)
		}
	}
	parsed, err := newParser(&cli{}).Parse(args)
	require.NoError(t, err)
	return variablesOf(parsed.Flags())
}

func variablesOf(flags []*kong.Flag) (names []string) {
	for _, option := range flags {
		names = append(names, option.Envs...)
	}
	return names
}

type composeService struct {
	Build, Image            string
	Command, Ports, Volumes []string
	Environment             map[string]string
	Healthcheck             struct{ Test []string }
}

// composeServices reads docker-compose.yml, with fresh secrets in its ${NAME:?…}.
func composeServices(t *testing.T) map[string]composeService {
	t.Helper()
	secrets := assignments(newSecrets(t, "--servers"))
	text := os.Expand(repositoryFile(t, "docker-compose.yml"), func(expression string) string {
		if name, preset, ok := strings.Cut(expression, ":-"); ok {
			require.NotContains(t, secrets, name, "a secret must have no default")
			return preset
		}
		name, _, required := strings.Cut(expression, ":?")
		require.True(t, required, "%s must be required, or have a default", name)
		require.Contains(t, secrets, name, "deploy/new-secrets must make it")
		return secrets[name]
	})
	var file struct{ Services map[string]composeService }
	require.NoError(t, yaml.Unmarshal([]byte(text), &file))
	return file.Services
}

func TestComposeUsesRealCommandsAndVariables(t *testing.T) {
	built := map[string]int{}
	for name, service := range composeServices(t) {
		if service.Build == "" {
			continue
		}
		built[service.Command[0]]++
		t.Run(name, func(t *testing.T) {
			read := requireAccepted(t, service.Command, service.Environment)
			for variable := range service.Environment {
				assert.Contains(t, read, variable)
			}
			_, port, _ := strings.Cut(service.Environment["FLASHSALE_LISTEN"], ":")
			assert.Contains(t, service.Healthcheck.Test, "http://127.0.0.1:"+port+"/readyz")
			assert.Contains(t, repositoryFile(t, "deploy/compose/nginx.conf"), "server "+name+":"+port)
		})
	}
	require.Equal(t, map[string]int{"node": 4, "coupon-sync": 1, "order-service": 1}, built)
}

func TestComposeIsPinnedCheckedAndClosed(t *testing.T) {
	for name, service := range composeServices(t) {
		assert.NotEmpty(t, service.Healthcheck.Test, "%s needs a health check", name)
		assert.Equal(t, name == "nginx", len(service.Ports) > 0, "only nginx is published, not %s", name)
		if service.Build == "" {
			assert.Regexp(t, `:\d+\.\d+\.\d+`, service.Image)
			assert.NotEmpty(t, service.Volumes, name)
		}
	}
}

func TestSystemdUnitsStartWithTheDocumentedVariables(t *testing.T) {
	variables := assignments(repositoryFile(t, "docs/deployment.md") + newSecrets(t))
	for _, role := range []string{"node", "coupon-sync", "order-service"} {
		t.Run(role, func(t *testing.T) {
			unit := repositoryFile(t, "deploy/systemd/flashsale-"+role+".service")
			line := regexp.MustCompile(`(?m)^ExecStart=/usr/local/bin/flashsale (.*)$`).FindStringSubmatch(unit)
			require.NotNil(t, line)
			require.Regexp(t, `(?s)\nStartLimitIntervalSec=0\n.*\[Service\]`, unit, "systemd would give up after five starts")
			args := strings.Fields(line[1])
			require.Equal(t, role, args[0])
			requireAccepted(t, args, variables)
		})
	}
}

func TestOperatorsPagesNameRealVariables(t *testing.T) {
	var known []string
	for _, command := range newParser(&cli{}).Model.Leaves(true) {
		known = append(known, variablesOf(command.Flags)...)
	}
	for _, name := range []string{"docs/deployment.md", "docs/operations.md", "docs/upgrades.md", "deploy/new-secrets"} {
		for _, variable := range regexp.MustCompile(`FLASHSALE_[A-Z_]+`).FindAllString(repositoryFile(t, name), -1) {
			assert.Contains(t, known, variable, name)
		}
	}
}

func TestDeployFilesOverwritesNothing(t *testing.T) {
	command := deployFilesCommand{Folder: t.TempDir()}
	require.NoError(t, command.Run())
	site := filepath.Join(command.Folder, "nginx", "site.conf")
	require.FileExists(t, site)
	require.NoError(t, os.WriteFile(site, []byte("edited"), 0o600))

	require.ErrorIs(t, command.Run(), os.ErrExist)
	content, err := os.ReadFile(site)
	require.NoError(t, err)
	require.Equal(t, "edited", string(content))
}
