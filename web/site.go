package web

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"flashsale/internal/formats/money"
)

var (
	//go:embed pages/shop.html
	shopPage string
	//go:embed pages/console.html
	consolePage string
	//go:embed assets
	embeddedAssets embed.FS
)

// contentTypes lists what is served. Type declarations are left out.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".txt":  "text/plain; charset=utf-8",
	".svg":  "image/svg+xml",
}

// site is every reply, prepared once.
type site struct {
	shop, console *file
	assets        map[string]*file
	// version is part of each asset's URL, and changes when any asset does.
	version string
}

type file struct {
	contentType, etag string
	body, gzipped     []byte
}

func newFile(name string, body []byte) *file {
	return &file{
		contentType: contentTypes[path.Ext(name)],
		etag:        `W/"` + fingerprint(body) + `"`, // Weak, as it covers both encodings.
		body:        body,
		gzipped:     fasthttp.AppendGzipBytes(nil, body),
	}
}

func fingerprint(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:8])
}

func loadSite() *site {
	s := &site{assets: map[string]*file{}}
	// Embedded files are always readable.
	_ = fs.WalkDir(embeddedAssets, "assets", func(name string, _ fs.DirEntry, _ error) error {
		if contentTypes[path.Ext(name)] != "" {
			body, _ := embeddedAssets.ReadFile(name)
			s.assets[strings.TrimPrefix(name, "assets/")] = newFile(name, body)
		}
		return nil
	})
	s.assets[currencyDigitsName] = newFile(currencyDigitsName, currencyDigitsModule())

	var listing []byte
	for _, name := range s.assetNames() {
		listing = fmt.Appendln(listing, name, s.assets[name].etag)
	}
	s.version = fingerprint(listing)
	s.shop, s.console = s.page(shopPage, "shop/"), s.page(consolePage, "console/")
	return s
}

func (s *site) assetNames() []string { return slices.Sorted(maps.Keys(s.assets)) }

// page versions a page's links, and lists its modules so that a browser fetches
// them at once instead of import by import.
func (s *site) page(html, folder string) *file {
	var preloads strings.Builder
	for _, name := range s.assetNames() {
		if path.Ext(name) == ".js" && (strings.HasPrefix(name, folder) || strings.HasPrefix(name, "shared/")) {
			fmt.Fprintf(&preloads, "  <link rel=\"modulepreload\" href=\"/assets/%s\">\n", name)
		}
	}
	html = strings.Replace(html, "</head>", preloads.String()+"</head>", 1)
	return newFile("page.html", []byte(strings.ReplaceAll(html, `"/assets/`, `"/assets/`+s.version+"/")))
}

const currencyDigitsName = "shared/currency-digits.js"

// currencyDigitsModule gives the pages the server's idea of minor units, since
// browsers have another for some currencies.
func currencyDigitsModule() []byte {
	unusual, _ := json.Marshal(money.UnusualDigits()) // Strings and numbers always encode.
	return fmt.Appendf(nil, "export const usualDigits = %d;\nexport const unusualDigits = %s;\n", money.UsualDigits, unusual)
}
