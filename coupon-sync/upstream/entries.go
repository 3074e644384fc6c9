package upstream

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"flashsale/internal/core/sale"
)

// Entry is what the list says of one activity.
type Entry struct {
	// ID is empty if the entry has none.
	ID string
	// Definition is good only if Fault is empty.
	Definition sale.Definition
	Fault      string
	Document   json.RawMessage

	// outlines has one for each time that the activity is listed.
	outlines []outline
}

// outline is what stops are read from. It can be had from an entry that is invalid.
type outline struct {
	ID      scalar    `json:"id"`
	Enabled scalar    `json:"enabled"`
	Items   []outline `json:"items"`
}

// scalar is a JSON value of any type, as text.
type scalar string

func (s *scalar) UnmarshalJSON(raw []byte) error {
	if json.Unmarshal(raw, (*string)(s)) != nil {
		*s = scalar(raw)
	}
	return nil
}

// disabled also takes "false" and 0, which make the entry invalid but can mean nothing else.
func (o outline) disabled() bool { return o.Enabled == "false" || o.Enabled == "0" }

// Stops returns what the entry takes off sale in the stored definition: what it
// disables, and the items that it has withdrawn by leaving them out.
func (e Entry) Stops(stored sale.Definition) (stops sale.Stops) {
	for _, listed := range e.outlines {
		stops.Activity = stops.Activity || listed.disabled()
		named := make(map[string]bool, len(listed.Items))
		for _, item := range listed.Items {
			if named[string(item.ID)] = true; item.disabled() {
				stops.Items = append(stops.Items, string(item.ID))
			}
		}
		if listed.Items == nil || named[""] { // It cannot be told which items are left out.
			continue
		}
		for _, item := range stored.Items {
			if !named[item.ID] {
				stops.Items = append(stops.Items, item.ID)
			}
		}
	}
	return stops
}

// parseEntries returns one entry for each activity. One that is listed twice is
// good only if the two agree, as they do when it moves to the next page during a poll.
func (c *Client) parseEntries(documents []json.RawMessage) []Entry {
	var entries []Entry
	positions := map[string]int{}
	for n, document := range documents {
		entry := c.parseEntry(n+1, document)
		position, repeated := positions[entry.ID]
		if !repeated || entry.ID == "" {
			positions[entry.ID], entries = len(entries), append(entries, entry)
			continue
		}
		first := &entries[position]
		first.outlines, first.Fault = slices.Concat(first.outlines, entry.outlines), cmp.Or(first.Fault, entry.Fault)
		if first.Fault == "" && first.Definition.ETag() != entry.Definition.ETag() {
			first.Fault = "is listed twice, with different content"
		}
	}
	return entries
}

func (c *Client) parseEntry(number int, document json.RawMessage) Entry {
	var listed outline
	_ = json.Unmarshal(document, &listed) // It reads on past a value of the wrong type.
	definition, err := sale.ParseDefinition("", document)
	entry := Entry{ID: definition.ID, Definition: definition, Document: document, outlines: []outline{listed}}
	if err == nil {
		return entry
	}
	if entry.ID = c.redact(cmp.Or(entry.ID, string(listed.ID))); entry.ID == "" {
		err = fmt.Errorf("entry %d: %w", number, err)
	}
	entry.Fault = c.redact(err.Error())
	return entry
}
