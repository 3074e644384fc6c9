// Package staff says who runs the sales: their roles, their keys, and the log of what they change.
package staff

import "context"

// Role is what a key may do. The OpenAPI document names the roles of each route.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"
	Editor   Role = "editor"
	Support  Role = "support"
	Checkout Role = "checkout"
	Owner    Role = "owner"
)

// Roles has every role.
var Roles = []Role{Viewer, Editor, Support, Checkout, Owner}

// SeesCodes reports whether the role may learn a coupon's code, which is as good as money.
func (r Role) SeesCodes() bool { return r == Support || r == Checkout || r == Owner }

// Actor is whoever asks for something on the admin API, or changes the catalog.
type Actor struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// KeyID is 0 for an actor who has no key.
	KeyID int64 `json:"key_id,string,omitempty"`
}

// The actors who have no key.
var (
	AdminToken    = Actor{Name: "admin-token", Role: Owner}
	CheckoutToken = Actor{Name: "checkout-token", Role: Checkout}
	Poll          = Actor{Name: "poll", Role: Editor}
)

type actorKey struct{}

// Acting returns a context whose work is the actor's.
func Acting(ctx context.Context, actor Actor) context.Context {
	return context.WithValue(ctx, actorKey{}, actor)
}

// ActorOf returns the zero actor for the work of a shopper, or of the system itself.
func ActorOf(ctx context.Context) Actor {
	actor, _ := ctx.Value(actorKey{}).(Actor)
	return actor
}
