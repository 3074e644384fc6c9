package web_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/web"
)

type reply struct {
	status int
	header http.Header
	body   string
}

func newClient(t *testing.T) func(path string, header http.Header) reply {
	app := fiber.New()
	web.Mount(app)
	return func(path string, header http.Header) reply {
		request := httptest.NewRequest(http.MethodGet, path, nil)
		if header != nil {
			request.Header = header
		}
		response, err := app.Test(request, -1)
		require.NoError(t, err)
		defer response.Body.Close()
		var body io.Reader = response.Body
		if response.Header.Get("Content-Encoding") == "gzip" {
			body, err = gzip.NewReader(body)
			require.NoError(t, err)
		}
		content, err := io.ReadAll(body)
		require.NoError(t, err)
		return reply{response.StatusCode, response.Header, string(content)}
	}
}

func TestPagesAreCacheableAndLinkOnlyToOurOwnFiles(t *testing.T) {
	get := newClient(t)
	for _, path := range []string{"/", "/console/", "/console"} {
		page := get(path, nil)
		require.Equal(t, http.StatusOK, page.status, path)
		assert.Equal(t, "public, max-age=60", page.header.Get("Cache-Control"))
		assert.Contains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
		assert.Equal(t, http.StatusNotModified, get(path, http.Header{"If-None-Match": {page.header.Get("ETag")}}).status)
		assert.Equal(t, http.StatusOK, get(path, http.Header{"If-None-Match": {`W/"older"`}}).status)

		compressed := get(path, http.Header{"Accept-Encoding": {"gzip, br"}})
		assert.Equal(t, "gzip", compressed.header.Get("Content-Encoding"))
		assert.Equal(t, page.body, compressed.body)

		links := regexp.MustCompile(`(?:href|src)="([^"]*)"`).FindAllStringSubmatch(page.body, -1)
		require.NotEmpty(t, links)
		for _, link := range links {
			require.Regexp(t, `^/assets/[0-9a-f]{16}/`, link[1])
			assert.Contains(t, get(link[1], nil).header.Get("Cache-Control"), "immutable", link[1])
		}
	}
}

func TestAnotherReleasesAssetIsServedButNotKept(t *testing.T) {
	asset := newClient(t)("/assets/0123456789abcdef/shop/main.js", nil)
	assert.Equal(t, http.StatusOK, asset.status)
	assert.Equal(t, "no-store", asset.header.Get("Cache-Control"))
}

func TestOnlyAssetsAreServed(t *testing.T) {
	get := newClient(t)
	for _, path := range []string{"/assets/v/shop", "/assets/v/shared/types.d.ts", "/assets/v/../../web.go", "/package.json"} {
		assert.Equal(t, http.StatusNotFound, get(path, nil).status, path)
	}
}

func TestVendoredLibrariesAreTheLockedReleases(t *testing.T) {
	for vendored, original := range map[string]string{
		"preact/preact.module.js": "preact/dist/preact.module.js",
		"preact/LICENSE.txt":      "preact/LICENSE",
		"uplot/uPlot.esm.js":      "uplot/dist/uPlot.esm.js",
		"uplot/uPlot.min.css":     "uplot/dist/uPlot.min.css",
		"uplot/LICENSE.txt":       "uplot/LICENSE",
	} {
		want, err := os.ReadFile(filepath.Join("node_modules", original))
		require.NoError(t, err, "run `scripts/install test`")
		got, err := os.ReadFile(filepath.Join("assets", "vendor", vendored))
		require.NoError(t, err)
		assert.True(t, string(want) == string(got), "copy node_modules/%s to assets/vendor/%s", original, vendored)
	}
}
