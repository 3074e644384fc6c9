package activityfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// maxExpandedBytes bounds what anchors may make of a file. The library
	// bounds how many values they repeat, but not how long those are.
	maxExpandedBytes = 32 << 20
	// bytesPerValue is counted for each value, besides its text.
	bytesPerValue = 16
	maxDepth      = 32
)

// yamlToJSON converts each document of a YAML stream.
func yamlToJSON(content []byte) ([]json.RawMessage, error) {
	var documents []json.RawMessage
	decoder, c := yaml.NewDecoder(bytes.NewReader(content)), converter{room: maxExpandedBytes + 4*len(content)}
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		value, err := c.convert("", root.Content[0], 0)
		if err != nil {
			return nil, err
		}
		document, _ := json.Marshal(value) // It holds only JSON's own types.
		documents = append(documents, document)
	}
}

type converter struct{ room int }

// convert returns the value of a field in the types of encoding/json.
func (c *converter) convert(field string, node *yaml.Node, depth int) (_ any, err error) {
	if c.room -= bytesPerValue + len(field) + len(node.Value); c.room < 0 {
		return nil, fmt.Errorf("its anchors expand to over %d MiB", maxExpandedBytes>>20)
	} else if depth > maxDepth {
		return nil, fmt.Errorf("line %d: a value contains itself, or is nested too deeply", node.Line)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.convert(field, node.Alias, depth+1)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for n := 0; n < len(list) && err == nil; n++ {
			list[n], err = c.convert(field, node.Content[n], depth+1)
		}
		return list, err
	case yaml.MappingNode:
		var fields map[string]yaml.Node
		if err := node.Decode(&fields); err != nil { // This resolves merges, and refuses a repeated key.
			return nil, errors.New(strings.Join(strings.Fields(err.Error()), " "))
		}
		object := make(map[string]any, len(fields))
		for name, value := range fields {
			if object[name], err = c.convert(name, &value, depth+1); err != nil {
				return nil, err
			}
		}
		return object, nil
	default:
		return scalarFor(field, node), nil
	}
}

var decimal = regexp.MustCompile(`^\+?(-?)0*([0-9]+(?:\.[0-9]+)?)$`)

var textFields = []string{"id", "title", "description", "sku", "pool", "claim", "label"}

// scalarFor keeps a value as it was written. Left to itself, YAML reads the id 007
// as 7, the stock 010 as 8, the price 499.00 as 499 and a time without an offset as UTC.
func scalarFor(field string, node *yaml.Node) any {
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		return nil
	case tag == "!!str" || slices.Contains(textFields, field) || field == "any_of" && tag != "!!bool":
		return node.Value
	case tag == "!!bool":
		truth, _ := strconv.ParseBool(node.Value) // YAML's spellings are among Go's.
		return truth
	}
	if number := decimal.FindStringSubmatch(strings.ReplaceAll(node.Value, "_", "")); number != nil {
		return json.Number(number[1] + number[2])
	}
	return node.Value
}
