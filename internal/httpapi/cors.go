package httpapi

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/utils"
	"github.com/valyala/fasthttp"
	"golang.org/x/net/idna"
)

// AllowOrigins lets storefronts on those origins call the shopper routes with
// bearer tokens. Cookies are never allowed across origins.
//
// It wraps the server's handler as it is now, which Fiber's middleware cannot, so that
// it also covers answers that are given ahead of the router.
func AllowOrigins(app *fiber.App, origins []string) error {
	if len(origins) == 0 {
		return nil
	}
	policy := corsPolicy{anyOrigin: slices.Equal(origins, []string{"*"})}
	for _, origin := range origins {
		pattern, ok := parseOrigin(origin)
		if !ok && !policy.anyOrigin {
			return fmt.Errorf("--cors-origins: %q is not an origin such as https://shop.example, https://*.shop.example or capacitor://localhost", origin)
		}
		policy.patterns = append(policy.patterns, pattern)
	}
	server, next := app.Server(), app.Server().Handler
	server.Handler = func(request *fasthttp.RequestCtx) {
		if !bytes.HasPrefix(request.URI().PathOriginal(), []byte("/api/v1")) || !policy.answer(request) {
			next(request)
		}
	}
	return nil
}

type corsPolicy struct {
	anyOrigin bool
	patterns  []originPattern
}

// Headers in their canonical spelling, which spares every sold-out answer from respelling them.
var (
	vary, originHeader       = []byte(fiber.HeaderVary), []byte(fiber.HeaderOrigin)
	allowOrigin, everyOrigin = []byte(fiber.HeaderAccessControlAllowOrigin), []byte("*")
	exposeHeaders, exposed   = []byte(fiber.HeaderAccessControlExposeHeaders), []byte("Retry-After,ETag")
)

// answer sets the reply's headers, and reports whether that is the whole reply.
func (p corsPolicy) answer(request *fasthttp.RequestCtx) (preflight bool) {
	asked, reply := &request.Request.Header, &request.Response.Header
	origin, allowed := everyOrigin, p.anyOrigin
	if !p.anyOrigin {
		origin = asked.Peek(fiber.HeaderOrigin)
		allowed = slices.ContainsFunc(p.patterns, func(pattern originPattern) bool { return pattern.matches(utils.UnsafeString(origin)) })
		reply.SetCanonical(vary, originHeader)
	}
	if allowed {
		reply.SetCanonical(allowOrigin, origin)
		reply.SetCanonical(exposeHeaders, exposed)
	}
	if !request.IsOptions() || len(asked.Peek(fiber.HeaderAccessControlRequestMethod)) == 0 {
		return false
	}
	reply.SetStatusCode(fiber.StatusNoContent)
	reply.Set(fiber.HeaderVary, "Origin, Access-Control-Request-Headers")
	if allowed {
		headers := slices.Insert(asked.PeekAll(fiber.HeaderAccessControlRequestHeaders), 0, []byte("Authorization,Content-Type"))
		reply.SetBytesV(fiber.HeaderAccessControlAllowHeaders, bytes.Join(headers, []byte(",")))
		reply.Set(fiber.HeaderAccessControlAllowMethods, "GET,HEAD,POST")
		reply.Set(fiber.HeaderAccessControlMaxAge, "3600")
	}
	return true
}

// originPattern is an origin as browsers write it, cut at its star if it has one.
type originPattern struct {
	prefix, suffix string
	subdomains     bool
}

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// parseOrigin does what a browser does to an address: lower case, Punycode, no default port.
func parseOrigin(text string) (pattern originPattern, ok bool) {
	text = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "/")
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || text != u.Scheme+"://"+u.Host {
		return pattern, false
	}
	host, err := idna.ToASCII(u.Hostname())
	if err != nil || strings.Contains(strings.TrimPrefix(host, "*."), "*") || host == "*." {
		return pattern, false
	}
	origin := u.Scheme + "://" + strings.TrimSuffix(strings.Replace(u.Host, u.Hostname(), host, 1), defaultPorts[u.Scheme])
	pattern.prefix, pattern.suffix, pattern.subdomains = strings.Cut(origin, "*")
	return pattern, true
}

func (p originPattern) matches(origin string) bool {
	if !p.subdomains {
		return strings.EqualFold(origin, p.prefix)
	}
	rest, schemeMatches := strings.CutPrefix(strings.ToLower(origin), p.prefix)
	subdomain, domainMatches := strings.CutSuffix(rest, p.suffix)
	return schemeMatches && domainMatches && subdomain != "" && !strings.ContainsAny(subdomain, `/\:@?#, `)
}
