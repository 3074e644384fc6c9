// Package conformance checks real replies against the OpenAPI document. Only
// tests import it.
//
// It is stricter than the document, which lets replies grow: here a field that
// the document does not name is an error.
package conformance

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"flashsale/internal/httpapi/openapi"
)

// Checker is safe for concurrent use.
type Checker struct {
	// Document is the loaded and validated description.
	Document *openapi3.T
	// paths has those with fewer parameters first, so /orders/export beats /orders/{id}.
	paths []string
}

// New loads the document and checks that it is valid OpenAPI.
func New() (*Checker, error) {
	source, err := openapi.JSON()
	if err != nil {
		return nil, err
	}
	document, err := openapi3.NewLoader().LoadFromData(source)
	if err == nil {
		err = document.Validate(context.Background())
	}
	if err != nil {
		return nil, fmt.Errorf("openapi.yaml: %w", err)
	}
	for _, schema := range document.Components.Schemas {
		forbidUnnamedFields(schema)
	}
	return &Checker{Document: document, paths: document.Paths.InMatchingOrder()}, nil
}

func forbidUnnamedFields(ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	}
	schema := ref.Value
	if len(schema.Properties) > 0 {
		schema.AdditionalProperties.Has = new(false)
	}
	for _, property := range schema.Properties {
		forbidUnnamedFields(property)
	}
	forbidUnnamedFields(schema.Items)
}

// Routes lists the documented routes, such as "GET /api/v1/orders/{id}".
func (c *Checker) Routes() (routes []string) {
	for _, path := range c.paths {
		for method := range c.Document.Paths.Value(path).Operations() {
			routes = append(routes, method+" "+path)
		}
	}
	return routes
}

// Check returns why the reply to a request is not one that the document allows.
// Outside the documented routes, the API's paths may only answer with problems;
// other paths are pages, which are not checked.
func (c *Checker) Check(request *http.Request, status int, header http.Header, body []byte) error {
	if request.Method == http.MethodHead || request.Method == http.MethodOptions {
		return nil
	}
	path := request.URL.EscapedPath()
	route := c.route(request.Method, path)
	if route == nil {
		if !strings.HasPrefix(path, "/api/") && !strings.HasPrefix(path, "/admin/") {
			return nil
		}
		route = &routers.Route{Spec: c.Document, Path: path, Operation: &openapi3.Operation{
			Responses: openapi3.NewResponses(openapi3.WithName("default", c.Document.Components.Responses["Problem"].Value)),
		}}
	}
	err := openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
		Status:                 status,
		Header:                 header,
		Body:                   io.NopCloser(bytes.NewReader(body)),
		Options:                &openapi3filter.Options{ExcludeResponseBody: isDownload(route, status, header)},
	})
	if err != nil {
		return fmt.Errorf("the %d reply to %s %s departs from openapi.yaml: %w", status, request.Method, route.Path, err)
	}
	return nil
}

// isDownload reports whether the reply is a documented type of file, whose bytes have no schema.
func isDownload(route *routers.Route, status int, header http.Header) bool {
	response := route.Operation.Responses.Status(status)
	if response == nil {
		return false
	}
	media := response.Value.Content.Get(header.Get("Content-Type"))
	return media != nil && media.Schema.Value.Format == "binary"
}

func (c *Checker) route(method, path string) *routers.Route {
	for _, template := range c.paths {
		item := c.Document.Paths.Value(template)
		if operation := item.GetOperation(method); operation != nil && matches(template, path) {
			return &routers.Route{Spec: c.Document, Path: template, PathItem: item, Method: method, Operation: operation}
		}
	}
	return nil
}

func matches(template, path string) bool {
	wanted, given := strings.Split(template, "/"), strings.Split(path, "/")
	if len(wanted) != len(given) {
		return false
	}
	for n, segment := range wanted {
		if segment != given[n] && !strings.HasPrefix(segment, "{") {
			return false
		}
	}
	return true
}
