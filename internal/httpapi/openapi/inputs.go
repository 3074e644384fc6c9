package openapi

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"flashsale/internal/core/staff"
)

// Inputs is what the document says that a route takes.
type Inputs struct {
	// Roles may call it, if it is an admin route.
	Roles []staff.Role
	// Query has its parameters, and Switches those of them that are true or false.
	Query, Switches []string
	// Fields are those of its JSON body.
	Fields []string
	// OwnBody is set if the body is a file, or has a parser that refuses unknown fields.
	OwnBody bool

	method   string
	segments []string
}

// InputsOf returns nil for a request that no route of the document answers.
func InputsOf(method, requestPath string) *Inputs {
	segments := strings.Split(strings.TrimRight(requestPath, "/"), "/")
	for _, route := range routes() {
		if route.method == method && slices.EqualFunc(route.segments, segments, func(wanted, given string) bool {
			return wanted == given || strings.HasPrefix(wanted, "{")
		}) {
			return route
		}
	}
	return nil
}

// The parts of the document that describe requests. A full OpenAPI library would
// add megabytes to the program.
type (
	document struct {
		Paths map[string]struct {
			Parameters []parameter
			Operations map[string]operation `yaml:",inline"`
		}
		Components struct {
			Parameters map[string]parameter
			Schemas    map[string]schema
		}
	}
	operation struct {
		Roles      []staff.Role `yaml:"x-roles"`
		Parameters []parameter
		Body       struct {
			Content map[string]struct{ Schema schema }
			Closed  bool `yaml:"x-refuses-unknown-fields"`
		} `yaml:"requestBody"`
	}
	parameter struct {
		Ref      string `yaml:"$ref"`
		Name, In string
		Schema   struct{ Type string }
	}
	schema struct {
		Ref        string `yaml:"$ref"`
		Properties map[string]struct{}
	}
)

// routes has those with fewer path parameters first, so /orders/export beats /orders/{id}.
var routes = sync.OnceValue(func() (all []*Inputs) {
	var d document
	if err := yaml.Unmarshal(source, &d); err != nil {
		panic("openapi.yaml: " + err.Error())
	}
	for _, template := range slices.SortedFunc(maps.Keys(d.Paths), func(a, b string) int {
		return cmp.Compare(strings.Count(a, "{"), strings.Count(b, "{"))
	}) {
		for method, op := range d.Paths[template].Operations {
			op.Parameters = append(op.Parameters, d.Paths[template].Parameters...)
			route := d.inputs(op)
			route.method, route.segments = strings.ToUpper(method), strings.Split(template, "/")
			all = append(all, route)
		}
	}
	return all
})

func (d *document) inputs(op operation) *Inputs {
	body, isJSON := op.Body.Content["application/json"]
	if body.Schema.Ref != "" {
		body.Schema = d.Components.Schemas[path.Base(body.Schema.Ref)]
	}
	route := &Inputs{Roles: op.Roles, OwnBody: op.Body.Closed || len(op.Body.Content) > 0 && !isJSON}
	if !route.OwnBody {
		route.Fields = slices.Sorted(maps.Keys(body.Schema.Properties))
	}
	for _, p := range op.Parameters {
		if p.Ref != "" {
			p = d.Components.Parameters[path.Base(p.Ref)]
		}
		if p.In == "query" {
			route.Query = append(route.Query, p.Name)
		}
		if p.Schema.Type == "boolean" {
			route.Switches = append(route.Switches, p.Name)
		}
	}
	return route
}
