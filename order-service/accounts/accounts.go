// Package accounts is the built-in login, for shops that have none of their own.
package accounts

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/token"
)

const (
	loginLifetime = 7 * 24 * time.Hour
	queryTimeout  = 5 * time.Second
)

var errWrongLogin = sale.Errorf(sale.CodeUnauthorized, "the username or password is wrong")

// Config is what accounts need.
type Config struct {
	DB     *sql.DB
	Tokens token.Config
	Log    *slog.Logger
}

// Login is the reply to a sign-up or a login.
type Login struct {
	Token     string    `json:"token"`
	ShopperID string    `json:"shopper_id"`
	ExpiresAt time.Time `json:"expires_at"`
}

// ThrottledError refuses a login to a username that has had too many wrong passwords.
type ThrottledError struct{ Seconds int }

func (e *ThrottledError) Error() string {
	return fmt.Sprintf("too many wrong passwords for this username; try again in %d s", e.Seconds)
}

// Accounts signs shoppers up and logs them in.
type Accounts struct {
	Config
	hasher   *hasher
	throttle *throttle
}

// New refuses a configuration that cannot sign tokens.
func New(config Config) (*Accounts, error) {
	if config.Tokens.Secret == "" {
		return nil, errors.New("built-in accounts need --jwt-secret, to sign shoppers' tokens")
	}
	return &Accounts{Config: config, hasher: newHasher(), throttle: newThrottle()}, nil
}

// SignUp creates an account, and logs in to it.
func (a *Accounts) SignUp(given Credentials) (Login, error) {
	if err := cmp.Or(given.normalize(), given.checkNew()); err != nil {
		return Login{}, err
	}
	hash, err := a.hasher.hash(given.Password)
	if err != nil {
		return Login{}, err
	}
	created := account{shopperID: shopperIDOf(given.Username), passwordHash: hash}
	ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
	defer cancel()
	if err := create(ctx, a.DB, given.Username, created); err != nil {
		return Login{}, err
	}
	return a.admit(created.shopperID), nil
}

// LogIn checks a password.
func (a *Accounts) LogIn(given Credentials) (Login, error) {
	if err := given.normalize(); err != nil {
		return Login{}, err
	}
	if checkUsername(given.Username) != nil {
		return Login{}, errWrongLogin
	}
	anyCase := strings.ToLower(strings.ToUpper(given.Username))
	if wait := a.throttle.take(anyCase, time.Now()); wait > 0 {
		return Login{}, &ThrottledError{Seconds: int(math.Ceil(wait.Seconds()))}
	}
	shopperID, err := a.authenticate(given)
	if !errors.Is(err, errWrongLogin) {
		a.throttle.giveBack(anyCase, time.Now())
	}
	if err != nil {
		return Login{}, err
	}
	return a.admit(shopperID), nil
}

// authenticate takes as long for an unknown name as for a wrong password.
func (a *Accounts) authenticate(given Credentials) (shopperID string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
	defer cancel()
	stored, found, err := find(ctx, a.DB, given.Username)
	if err != nil {
		return "", err
	}
	if !found {
		stored.passwordHash = decoyHash
	}
	right, err := a.hasher.verify(given.Password, stored.passwordHash)
	if errors.Is(err, errDamagedHash) {
		a.Log.Error("an account cannot log in", "shopper_id", stored.shopperID, "error", err)
		return "", errWrongLogin
	}
	if err != nil {
		return "", err
	}
	if !found || !right {
		return "", errWrongLogin
	}
	return stored.shopperID, nil
}

func (a *Accounts) admit(shopperID string) Login {
	expires := time.Now().Add(loginLifetime).UTC().Truncate(time.Second)
	return Login{Token: a.Tokens.Sign(shopperID, expires), ShopperID: shopperID, ExpiresAt: expires}
}
