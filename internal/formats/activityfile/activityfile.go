// Package activityfile reads activities from JSON and YAML files.
package activityfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"flashsale/internal/core/sale"
)

// Format is a kind of file that holds activities.
type Format string

// The formats. A Sheet is CSV or XLSX, which the server reads.
const (
	JSON  Format = "json"
	YAML  Format = "yaml"
	Sheet Format = "sheet"
)

// yamlStart matches a file whose first line, past comments, opens a document, a
// list or one of an activity's fields.
var yamlStart = regexp.MustCompile(`^(\s*#.*\n)*\s*(---|%YAML|-\s|(data|id|title|items|currency|starts_at|ends_at):\s)`)

// Detect tells the format by the file's extension, or else by its content.
func Detect(name string, content []byte) Format {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".json":
		return JSON
	case ".yaml", ".yml":
		return YAML
	case ".csv", ".tsv", ".xlsx":
		return Sheet
	}
	switch text := bytes.TrimSpace(withoutBOM(content)); {
	case bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("[")):
		return JSON
	case yamlStart.Match(text):
		return YAML
	default:
		return Sheet
	}
}

// Read returns the normalized activities of a JSON or YAML file, which holds
// one, a list, or a page of the admin API. If id is set, the file must hold one
// activity, which gets that id. A lone activity with no id is called after the
// file's name. Every error is an invalid refusal.
func Read(name string, format Format, content []byte, id string) ([]sale.Definition, error) {
	entries, err := readEntries(format, withoutBOM(content))
	switch {
	case err != nil:
		return nil, sale.Errorf(sale.CodeInvalid, "%v", err)
	case len(entries) == 0:
		return nil, sale.Errorf(sale.CodeInvalid, "there is no activity in it")
	case id != "" && len(entries) > 1:
		return nil, sale.Errorf(sale.CodeInvalid, "--id needs a file with one activity, and this has %d", len(entries))
	}
	fallbackID := strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	if len(entries) > 1 || name == "-" || sale.CheckID("id", fallbackID) != nil {
		fallbackID = ""
	}
	definitions, seen := make([]sale.Definition, len(entries)), map[string]bool{}
	for n, entry := range entries {
		definition, err := parseEntry(entry, id, fallbackID)
		if err == nil && seen[definition.ID] {
			err = sale.Invalid("id", "%q is used twice", definition.ID)
		}
		if err != nil && len(entries) > 1 {
			return nil, fmt.Errorf("activity %d: %w", n+1, err)
		} else if err != nil {
			return nil, err
		}
		definitions[n], seen[definition.ID] = definition, true
	}
	return definitions, nil
}

func parseEntry(entry json.RawMessage, id, fallbackID string) (sale.Definition, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(entry, &fields) != nil || fields == nil {
		return sale.Definition{}, sale.Errorf(sale.CodeInvalid, "an activity must be an object with id, title, items and so on")
	}
	if id == "" && fields["id"] == nil {
		id = fallbackID
	}
	if id != "" {
		// None of this can fail: it is a string, and values that were just decoded.
		fields["id"], _ = json.Marshal(id)
		entry, _ = json.Marshal(fields)
	} else if fields["id"] == nil {
		return sale.Definition{}, sale.Invalid("id", "is required, in the file or as --id")
	}
	return sale.ParseDefinition("", entry)
}

func readEntries(format Format, content []byte) ([]json.RawMessage, error) {
	if format == JSON {
		return entriesOf(content)
	}
	documents, err := yamlToJSON(content)
	if err != nil {
		return nil, err
	}
	var all []json.RawMessage
	for _, document := range documents {
		entries, err := entriesOf(document)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	return all, nil
}

func entriesOf(document []byte) ([]json.RawMessage, error) {
	var entries []json.RawMessage
	err := json.Unmarshal(document, &entries)
	if err == nil {
		return entries, nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(document[:max(syntax.Offset-1, 0)], []byte("\n"))
		return nil, fmt.Errorf("line %d: not JSON: %w", line, err)
	}
	var page sale.Page[json.RawMessage]
	if json.Unmarshal(document, &page) == nil && page.Data != nil {
		return page.Data, nil
	}
	return []json.RawMessage{document}, nil
}

// withoutBOM also decodes UTF-16, which is what PowerShell's > writes.
func withoutBOM(content []byte) []byte {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return content
	}
	return text
}
