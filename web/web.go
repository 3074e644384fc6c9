// Package web serves the shop and the console. Both are static files, embedded
// in the binary, that use only the public API.
package web

import (
	"strings"

	"github.com/gofiber/fiber/v2"
)

// contentSecurityPolicy allows our own files only, and no markup made from
// strings. Pictures are the exception: an admin's image_url may be on any host.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
	"img-src 'self' data: https: http:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

const (
	cacheBriefly = "public, max-age=60"
	cacheForever = "public, max-age=31536000, immutable"
	cacheNever   = "no-store"
)

// Mount adds the shop at /, the console at /console/, and their files.
func Mount(app *fiber.App) {
	site := loadSite()
	app.Get("/", func(c *fiber.Ctx) error { return send(c, site.shop, cacheBriefly) })
	app.Get("/console/", func(c *fiber.Ctx) error { return send(c, site.console, cacheBriefly) })
	app.Get("/assets/:version/*", func(c *fiber.Ctx) error {
		asset, found := site.assets[c.Params("*")]
		if !found {
			return fiber.ErrNotFound
		}
		// During an upgrade, a page of one release asks a node of another. It
		// gets a working file, which no cache may keep under the wrong version.
		if c.Params("version") != site.version {
			return send(c, asset, cacheNever)
		}
		return send(c, asset, cacheForever)
	})
}

func send(c *fiber.Ctx, f *file, cacheControl string) error {
	c.Set(fiber.HeaderCacheControl, cacheControl)
	c.Set(fiber.HeaderETag, f.etag)
	c.Set(fiber.HeaderVary, fiber.HeaderAcceptEncoding)
	c.Set(fiber.HeaderContentSecurityPolicy, contentSecurityPolicy)
	c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
	c.Set(fiber.HeaderReferrerPolicy, "same-origin")
	c.Set(fiber.HeaderContentType, f.contentType)
	switch {
	case strings.Contains(c.Get(fiber.HeaderIfNoneMatch), f.etag):
		c.Status(fiber.StatusNotModified)
	case c.Request().Header.HasAcceptEncoding("gzip"):
		c.Set(fiber.HeaderContentEncoding, "gzip")
		c.Response().SetBodyRaw(f.gzipped)
	default:
		c.Response().SetBodyRaw(f.body)
	}
	return nil
}
