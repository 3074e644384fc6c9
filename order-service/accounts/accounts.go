// Package accounts is the built-in login, for shops that have none of their own.
package accounts

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"math"
	"strconv"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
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

type service struct {
	Config
	store    store
	hasher   *hasher
	throttle *throttle
}

// Mount adds sign-up, login and logout.
func Mount(app *fiber.App, config Config) error {
	if config.Tokens.Secret == "" {
		return errors.New("built-in accounts need --jwt-secret, to sign shoppers' tokens")
	}
	s := &service{Config: config, store: store{config.DB}, hasher: newHasher(), throttle: newThrottle()}
	app.Post("/api/v1/accounts", refuseStrangers, s.signUp)
	app.Post("/api/v1/login", refuseStrangers, s.logIn)
	app.Post("/api/v1/logout", refuseStrangers, logOut)
	return nil
}

func (s *service) signUp(c *fiber.Ctx) error {
	given, err := readCredentials(c)
	if err != nil {
		return err
	}
	if err := given.checkNew(); err != nil {
		return err
	}
	hash, err := s.hasher.hash(given.Password)
	if err != nil {
		return err
	}
	created := account{shopperID: shopperIDOf(given.Username), passwordHash: hash}
	ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
	defer cancel()
	if err := s.store.create(ctx, given.Username, created); err != nil {
		return err
	}
	return s.admit(c, created.shopperID)
}

func (s *service) logIn(c *fiber.Ctx) error {
	given, err := readCredentials(c)
	if err != nil {
		return err
	}
	if checkUsername(given.Username) != nil {
		return errWrongLogin
	}
	if wait := s.throttle.take(given.Username, time.Now()); wait > 0 {
		seconds := int(math.Ceil(wait.Seconds()))
		c.Set(fiber.HeaderRetryAfter, strconv.Itoa(seconds))
		return sale.Errorf(sale.CodeRateLimited, "too many wrong passwords for this username; try again in %d s", seconds)
	}
	shopperID, err := s.authenticate(given)
	if !errors.Is(err, errWrongLogin) {
		s.throttle.giveBack(given.Username, time.Now())
	}
	if err != nil {
		return err
	}
	return s.admit(c, shopperID)
}

// authenticate takes as long for an unknown name as for a wrong password.
func (s *service) authenticate(given credentials) (shopperID string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
	defer cancel()
	stored, found, err := s.store.find(ctx, given.Username)
	if err != nil {
		return "", err
	}
	if !found {
		stored.passwordHash = decoyHash
	}
	right, err := s.hasher.verify(given.Password, stored.passwordHash)
	if errors.Is(err, errDamagedHash) {
		s.Log.Error("an account cannot log in", "shopper_id", stored.shopperID, "error", err)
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

func (s *service) admit(c *fiber.Ctx, shopperID string) error {
	expires := time.Now().Add(loginLifetime).UTC().Truncate(time.Second)
	login := Login{Token: s.Tokens.Sign(shopperID, expires), ShopperID: shopperID, ExpiresAt: expires}
	setCookie(c, login.Token, expires)
	return httpapi.JSON(c, fiber.StatusOK, login)
}

func logOut(c *fiber.Ctx) error {
	setCookie(c, "", time.Unix(0, 0))
	return httpapi.JSON(c, fiber.StatusOK, struct{}{})
}
