// Package activityfile reads activities from JSON and YAML files.
package activityfile

import (
	"bytes"
	"cmp"
	"encoding/json"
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
var yamlStart = regexp.MustCompile(`^(\s*#.*\n)*\s*(---|%YAML|\x60{3}(ya?ml|json)|-\s|(data|id|title|items|currency|starts_at|ends_at):[\s\x{a0}])`)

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

// Activity is one activity of a file.
type Activity struct {
	sale.Definition
	// JSON is the activity as it was written, with the fields that a definition ignores.
	JSON json.RawMessage
}

// Read returns the normalized activities of a JSON or YAML file, which holds
// one, a list, or a page of the admin API. If id is set, the file must hold one
// activity, which gets that id. A lone activity with no id is called after the
// file's name. Every error is an invalid refusal.
func Read(name string, format Format, content []byte, id string) ([]Activity, error) {
	content = withoutBOM(content)
	activities, err := read(name, format, content, id)
	if err != nil {
		return nil, explainPasted(format, content, err)
	}
	return activities, nil
}

func read(name string, format Format, content []byte, id string) ([]Activity, error) {
	entries, err := readEntries(format, content)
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
	activities, seen := make([]Activity, len(entries)), map[string]bool{}
	for n, entry := range entries {
		activity, err := parseEntry(entry, id, fallbackID)
		if err == nil && seen[activity.ID] {
			err = sale.Invalid("id", "%q is used twice", activity.ID)
		}
		if err != nil && len(entries) > 1 {
			return nil, fmt.Errorf("activity %d: %w", n+1, err)
		} else if err != nil {
			return nil, err
		}
		activities[n], seen[activity.ID] = activity, true
	}
	return activities, nil
}

func parseEntry(entry json.RawMessage, id, fallbackID string) (Activity, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(entry, &fields) != nil || fields == nil {
		return Activity{}, sale.Errorf(sale.CodeInvalid, "an activity must be an object with id, title, items and so on")
	}
	if fields["id"] == nil {
		if id = cmp.Or(id, fallbackID); id == "" {
			return Activity{}, sale.Invalid("id", "is required, in the file or as --id")
		}
	} else if id != "" {
		delete(fields, "id")
		entry, _ = json.Marshal(fields) // They were just decoded.
	}
	definition, err := sale.ParseDefinition(id, entry)
	return Activity{definition, entry}, err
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
	if err := sale.CheckJSON(document); err != nil {
		return nil, err
	}
	var entries []json.RawMessage
	if json.Unmarshal(document, &entries) == nil {
		return entries, nil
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
