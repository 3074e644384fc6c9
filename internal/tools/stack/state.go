package stack

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"flashsale/internal/tools/stack/servers"
)

const stateFile = "state.json"

// state is what a folder remembers from one run to the next.
type state struct {
	Secrets   Secrets           `json:"secrets"`
	Passwords map[string]string `json:"passwords"`
	Ports     map[string]int    `json:"ports"`
}

func loadState(dir string) (*state, error) {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	s := &state{
		Secrets: Secrets{
			AdminToken:    rand.Text(),
			CheckoutToken: rand.Text(),
			JWTSecret:     rand.Text() + rand.Text(),
			PaymentSecret: "whsec_" + base64.StdEncoding.EncodeToString(key),
		},
		Passwords: map[string]string{},
		Ports:     map[string]int{},
	}
	if err := readJSON(filepath.Join(dir, stateFile), s); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return s, nil
}

// writeJSON replaces a file atomically and durably. Only its owner can read it.
func writeJSON[T any](path string, value T) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, append(content, '\n'), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

func (s *state) save(dir string) error { return writeJSON(filepath.Join(dir, stateFile), s) }

func (s *state) password(name string) string {
	if s.Passwords[name] == "" {
		s.Passwords[name] = rand.Text()
	}
	return s.Passwords[name]
}

// port returns the port kept under that name, or picks one.
func (s *state) port(name string) int {
	if s.Ports[name] == 0 {
		s.Ports[name] = FreePort()
	}
	return s.Ports[name]
}

// forgetTakenPorts drops the ports that others took since the last run, and nginx's if that is given.
func (s *state) forgetTakenPorts(front int) {
	maps.DeleteFunc(s.Ports, func(_ string, port int) bool {
		_ = reserve(port) // Whoever called Address may have it reserved for us.
		return port == front || checkPort(port) != nil
	})
}

// Address returns where the named process of the cluster in dir listens, or
// will once it is started. A proxy needs that before the cluster runs.
func Address(dir, name string) (string, error) {
	s, err := loadState(dir)
	if err != nil {
		return "", err
	}
	return servers.Addr(s.port(name)), s.save(dir)
}
