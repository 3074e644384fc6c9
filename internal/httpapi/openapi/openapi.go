// Package openapi serves the OpenAPI 3 description of the HTTP API, whose source
// is openapi.yaml.
package openapi

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/gofiber/fiber/v2"
	"go.yaml.in/yaml/v3"
)

//go:embed openapi.yaml
var source []byte

// JSON returns the document. Callers share the slice and must not change it.
var JSON = sync.OnceValues(func() ([]byte, error) {
	var document map[string]any
	if err := yaml.Unmarshal(source, &document); err != nil {
		return nil, fmt.Errorf("read openapi.yaml: %w", err)
	}
	return json.Marshal(document)
})

// Mount adds GET /openapi.json.
func Mount(app *fiber.App) {
	app.Get("/openapi.json", func(c *fiber.Ctx) error {
		document, err := JSON()
		if err != nil {
			return err
		}
		c.Set(fiber.HeaderContentType, fiber.MIMEApplicationJSON)
		c.Set(fiber.HeaderCacheControl, "no-cache")
		c.Response().SetBodyRaw(document)
		return nil
	})
}
