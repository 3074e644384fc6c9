package httpapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi/openapi"
)

// HeaderIgnored names the parameters and fields of a request that had no effect.
const HeaderIgnored = "Flashsale-Ignored"

// maxIgnoredBytes keeps that header within a proxy's buffer.
const maxIgnoredBytes = 1 << 10

// slipsAllowed has the names whose near misses are refused, and how far from each one
// may be; less where ordinary words are near ("team", "account"). Add no name
// that a released route takes, as that would turn down requests that work today.
var slipsAllowed = map[string]int{
	"activity": 2, "activity_id": 2, "shopper": 2, "shopper_id": 2, "payment_id": 2, "status": 2, "settled": 2,
	"cursor": 2, "limit": 2, "format": 2, "timezone": 2, "dry_run": 2, "restock": 2, "code": 2, "reference": 2,
	"shoppers": 2, "seconds": 2, "expires_at": 2, "item": 1, "amount": 1, "quantity": 1,
}

// input is a request's parameters and fields, sorted by whether its route takes them.
type input struct {
	route *openapi.Inputs
	// taken has the values by their documented names.
	taken          map[string]string
	unknown, empty []string
}

// checkInput holds a request to what the OpenAPI document says that its route takes.
// It refuses what is probably a mistake, and names whatever else will have no effect.
func checkInput(c *fiber.Ctx, route *openapi.Inputs) error {
	if route == nil {
		return nil
	}
	in := input{route: route, taken: map[string]string{}}
	strict, err := QueryBool(c, "strict")
	if err := cmp.Or(err, in.readQuery(c), in.readBody(c.Request().Body()), in.refuseNearMiss()); err != nil {
		return err
	}
	ignored := listNames(slices.Concat(in.unknown, in.empty))
	switch {
	case ignored == "":
	case strict != nil && *strict:
		return sale.Invalid(ignored, "would be ignored, being empty or unknown to this route, and strict is set")
	default:
		c.Set(HeaderIgnored, ignored)
	}
	return nil
}

func (in *input) readQuery(c *fiber.Ctx) error {
	query := c.Request().URI().QueryArgs()
	for key, value := range query.All() {
		given, name := string(key), string(key)
		if filter, isAlias := strings.CutSuffix(given, "_id"); isAlias && hasIDAlias(filter) && slices.Contains(in.route.Query, filter) {
			name = filter
		}
		switch {
		case name != "strict" && !slices.Contains(in.route.Query, name):
			in.unknown = append(in.unknown, given)
		case len(value) == 0 && name != "cursor" && (!in.isSwitch(name) || !isBare(c, name)):
			in.empty = append(in.empty, given)
		default:
			if err := in.take(name, string(value)); err != nil {
				return err
			}
		}
	}
	// No handler can use a parameter that the document lacks.
	for _, name := range in.unknown {
		query.Del(name)
	}
	return nil
}

func (in *input) isSwitch(name string) bool {
	return name == "strict" || slices.Contains(in.route.Switches, name)
}

// readBody leaves a body that is no JSON object to the handler, if that reads one.
func (in *input) readBody(body []byte) error {
	if in.route.OwnBody || len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	if opening, _ := decoder.Token(); opening != json.Delim('{') || len(body) > AdminBodyLimit || !json.Valid(body) {
		if len(in.route.Fields) == 0 {
			in.unknown = append(in.unknown, "body")
		}
		return nil
	}
	for decoder.More() {
		key, _ := decoder.Token() // The body is valid.
		var value json.RawMessage
		_ = decoder.Decode(&value)
		given := fmt.Sprint(key)
		// Like encoding/json, which the handlers read with, this overlooks case.
		at := slices.IndexFunc(in.route.Fields, func(field string) bool { return strings.EqualFold(field, given) })
		if at < 0 {
			in.unknown = append(in.unknown, given)
		} else if err := in.take(in.route.Fields[at], string(value)); err != nil {
			return err
		}
	}
	return nil
}

func (in *input) take(name, value string) error {
	if first, repeated := in.taken[name]; repeated && first != value {
		return sale.Invalid(name, "is given twice, with different values")
	}
	in.taken[name] = value
	return nil
}

// refuseNearMiss also finds a parameter that was sent as a field, and the reverse.
// Beside the name that it resembles, a name is no slip: "mode" beside "code".
func (in *input) refuseNearMiss() error {
	for _, place := range []struct {
		kind  string
		names []string
	}{{"query parameter", in.route.Query}, {"body field", in.route.Fields}} {
		for _, known := range place.names {
			if _, present := in.taken[known]; present || slipsAllowed[known] == 0 {
				continue
			}
			for _, given := range in.unknown {
				if sale.Resembles(given, known, slipsAllowed[known]) {
					return sale.Invalid(given, "is not known here; did you mean the %s %s?", place.kind, known)
				}
			}
		}
	}
	return nil
}

// listNames escapes the names, which are the caller's text, as in a URL.
func listNames(names []string) string {
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
	for n, name := range names {
		names[n] = url.QueryEscape(name)
	}
	list := strings.Join(names, ", ")
	if len(list) > maxIgnoredBytes {
		return list[:maxIgnoredBytes] + "..."
	}
	return list
}
