package harness

import (
	"net/http"
	"testing"

	"flashsale/internal/core/staff"
)

// NewKey creates a key with that role, and a name that no other has.
func (c *Cluster) NewKey(t testing.TB, role staff.Role) staff.IssuedKey {
	t.Helper()
	reply := c.Admin(t, http.MethodPost, "/admin/v1/keys", map[string]string{"name": NewID(t), "role": string(role)})
	key := Decode[staff.IssuedKey](t, reply.Require(t, http.StatusCreated))
	KeepOutOfLogs(key.Token)
	return key
}

// Bearing sends a request with any token.
func (c *Cluster) Bearing(t testing.TB, token, method, path string, body any) *Reply {
	t.Helper()
	return c.Do(t, Request{Method: method, Path: path, Token: token, Body: body})
}
