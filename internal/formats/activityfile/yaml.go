package activityfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// yamlToJSON converts each document of a YAML stream.
func yamlToJSON(content []byte) ([]json.RawMessage, error) {
	var documents []json.RawMessage
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		retype(&root)
		// The library resolves anchors and merges, and bounds what they expand to.
		var value any
		if err := root.Decode(&value); err != nil {
			return nil, errors.New(strings.Join(strings.Fields(err.Error()), " "))
		}
		document, err := json.Marshal(value)
		if err != nil {
			return nil, fmt.Errorf("yaml: %w", err)
		}
		documents = append(documents, document)
	}
}

// retype gives every scalar the type that its field needs. Left to itself, YAML
// reads the id 007 as 7, the stock 010 as 8 and a time without an offset as UTC.
func retype(node *yaml.Node) {
	for _, child := range node.Content {
		retype(child)
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	for n := 0; n < len(node.Content); n += 2 {
		key, value := node.Content[n], node.Content[n+1]
		if key.Kind == yaml.ScalarNode && key.Tag != "!!merge" {
			key.Tag = "!!str"
		}
		if value.Kind == yaml.AliasNode {
			value = value.Alias
		}
		if value.Kind == yaml.ScalarNode && value.Tag != "!!null" {
			node.Content[n+1] = scalarFor(key.Value, value)
		}
	}
}

// yamlTime matches YAML's spellings of a time with an offset.
var yamlTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d(?:\.\d+)?) ?(Z|[-+]\d\d:\d\d)$`)

func scalarFor(field string, written *yaml.Node) *yaml.Node {
	scalar := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: written.Value, Line: written.Line}
	if field == "id" || field == "title" || field == "description" {
		return scalar
	}
	number, err := strconv.ParseInt(strings.ReplaceAll(written.Value, "_", ""), 10, 64)
	if err == nil && written.Tag != "!!str" {
		scalar.Tag, scalar.Value = "!!int", strconv.FormatInt(number, 10)
	} else {
		scalar.Value = yamlTime.ReplaceAllString(written.Value, "${1}T${2}${3}")
	}
	return scalar
}
