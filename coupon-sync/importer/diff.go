package importer

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"flashsale/internal/core/sale"
)

// Diff says what replacing current, which is nil for a new activity, with next
// would change. Both must be normalized.
func Diff(current *sale.Definition, next sale.Definition) sale.Change {
	change := sale.Change{ID: next.ID, Action: sale.ActionCreate, Fields: []sale.FieldChange{}}
	if current == nil {
		return change
	}
	change.Fields = append(change.Fields, diffObjects("", encode(current.Header), encode(next.Header))...)
	change.Fields = append(change.Fields, diffItems(current.Items, next.Items)...)
	if change.Action = sale.ActionUpdate; len(change.Fields) == 0 {
		change.Action = sale.ActionUnchanged
	}
	return change
}

func diffItems(before, after []sale.Item) []sale.FieldChange {
	var changes []sale.FieldChange
	var orderBefore, orderAfter []string
	unmatched := make(map[string]sale.Item, len(before))
	for _, item := range before {
		unmatched[item.ID] = item
	}
	for _, item := range after {
		old, kept := unmatched[item.ID]
		if !kept {
			changes = append(changes, sale.FieldChange{Field: pathOf(item), From: null, To: encode(item)})
			continue
		}
		delete(unmatched, item.ID)
		orderAfter = append(orderAfter, item.ID)
		changes = append(changes, diffObjects(pathOf(item)+".", encode(old), encode(item))...)
	}
	for _, item := range before {
		if _, dropped := unmatched[item.ID]; dropped {
			changes = append(changes, sale.FieldChange{Field: pathOf(item), From: encode(item), To: null})
		} else {
			orderBefore = append(orderBefore, item.ID)
		}
	}
	if !slices.Equal(orderBefore, orderAfter) {
		changes = append(changes, sale.FieldChange{Field: "items", From: encode(orderBefore), To: encode(orderAfter)})
	}
	return changes
}

func pathOf(item sale.Item) string { return "items[" + item.ID + "]" }

var null = json.RawMessage("null")

// diffObjects compares in JSON, so that it covers a field the day it is added.
func diffObjects(path string, before, after json.RawMessage) []sale.FieldChange {
	if bytes.Equal(before, after) {
		return nil
	}
	from, to := fieldsOf(before), fieldsOf(after)
	all := maps.Clone(from)
	maps.Copy(all, to)
	var changes []sale.FieldChange
	for _, name := range slices.Sorted(maps.Keys(all)) {
		old, current := orNull(from[name]), orNull(to[name])
		switch {
		case all[name][0] == '{':
			changes = append(changes, diffObjects(path+name+".", old, current)...)
		case !bytes.Equal(old, current):
			changes = append(changes, sale.FieldChange{Field: path + name, From: old, To: current})
		}
	}
	return changes
}

func orNull(value json.RawMessage) json.RawMessage {
	if value == nil {
		return null
	}
	return value
}

func fieldsOf(object json.RawMessage) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{}
	if !bytes.Equal(object, null) {
		_ = json.Unmarshal(object, &fields) // It comes from encode.
	}
	return fields
}

func encode[T sale.Header | sale.Item | []string](value T) json.RawMessage {
	encoded, _ := json.Marshal(value) // Normalize keeps times within what JSON can hold.
	return encoded
}
