package accounts

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/connect"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/token"
	"flashsale/internal/tools/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func newAccounts(t *testing.T) *Accounts {
	t.Helper()
	db, err := connect.MySQL(stacktest.Database(t).URL, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	require.NoError(t, ledger.New(db).Migrate(t.Context()))
	a, err := New(Config{DB: db, Tokens: token.Config{Secret: strings.Repeat("x", 32)}, Log: slog.Default()})
	require.NoError(t, err)
	return a
}

func TestANameIsOneAccountInAnyCase(t *testing.T) {
	a := newAccounts(t)
	for name, other := range map[string]string{"kim@shop.example": "Kim@Shop.example", "Émile": "éMILE", "Emile": "emile", "οδος": "ΟΔΟΣ"} {
		_, err := a.SignUp(Credentials{name, "correct horse"})
		require.NoError(t, err, name)
		login, err := a.LogIn(Credentials{other, "correct horse"})
		require.NoError(t, err, other)
		assert.Equal(t, "local:"+name, login.ShopperID)
		_, err = a.SignUp(Credentials{other, "another horse"})
		assert.Equal(t, sale.CodeConflict, sale.CodeOf(err), other)
	}
}

func TestAChangeOfCaseGivesNoMoreTries(t *testing.T) {
	a := newAccounts(t)
	for range freeTries {
		_, err := a.LogIn(Credentials{"kim", "wrong"})
		require.ErrorIs(t, err, errWrongLogin)
	}
	_, err := a.LogIn(Credentials{"KIM", "wrong"})
	assert.ErrorAs(t, err, new(*ThrottledError))
}

func TestOlderAccountsThatDifferOnlyByCaseKeepWorking(t *testing.T) {
	a := newAccounts(t)
	for age, name := range []string{"Kim", "kim", "Léa"} {
		hash, err := a.hasher.hash("password of " + name)
		require.NoError(t, err)
		_, err = a.DB.Exec(`INSERT INTO accounts (username, shopper_id, password_hash, created_at) VALUES (?, ?, ?, NOW() - INTERVAL ? DAY)`,
			name, shopperIDOf(name), hash, age)
		require.NoError(t, err)
	}
	_, err := a.DB.Exec(`DELETE FROM schema_versions WHERE version_id > 1`)
	require.NoError(t, err)
	require.NoError(t, ledger.New(a.DB).Migrate(t.Context()))

	for typed, name := range map[string]string{"Kim": "Kim", "kim": "kim", "KIM": "kim", "LÉA": "Léa"} {
		login, err := a.LogIn(Credentials{typed, "password of " + name})
		require.NoError(t, err, typed)
		assert.Equal(t, "local:"+name, login.ShopperID, typed)
	}
	_, err = a.LogIn(Credentials{"Kim", "password of kim"})
	assert.ErrorIs(t, err, errWrongLogin)
	_, err = a.SignUp(Credentials{"léa", "another horse"})
	assert.Equal(t, sale.CodeConflict, sale.CodeOf(err))
}
