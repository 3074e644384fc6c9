package sale

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// Diff says what replacing current, which is nil for a new activity, with next
// would change. Both must be normalized.
func Diff(current *Definition, next Definition) Change {
	change := Change{ID: next.ID, Action: ActionCreate, Fields: []FieldChange{}}
	if current == nil {
		return change
	}
	change.Fields = append(change.Fields, diffObjects("", encodeValue(current.Header), encodeValue(next.Header))...)
	change.Fields = append(change.Fields, diffItems(current.Items, next.Items)...)
	if change.Action = ActionUpdate; len(change.Fields) == 0 {
		change.Action = ActionUnchanged
	}
	return change
}

// Terms lists all that a new activity is defined as.
func Terms(d Definition) []FieldChange {
	return slices.Concat(diffObjects("", jsonNull, encodeValue(d.Header)), diffItems(nil, d.Items))
}

func diffItems(before, after []Item) []FieldChange {
	var changes []FieldChange
	var orderBefore, orderAfter []string
	unmatched := make(map[string]Item, len(before))
	for _, item := range before {
		unmatched[item.ID] = item
	}
	for _, item := range after {
		old, kept := unmatched[item.ID]
		if !kept {
			changes = append(changes, Set(itemPath(item), item))
			continue
		}
		delete(unmatched, item.ID)
		orderAfter = append(orderAfter, item.ID)
		changes = append(changes, diffObjects(itemPath(item)+".", encodeValue(old), encodeValue(item))...)
	}
	for _, item := range before {
		if _, dropped := unmatched[item.ID]; dropped {
			changes = append(changes, Unset(itemPath(item), item))
		} else {
			orderBefore = append(orderBefore, item.ID)
		}
	}
	if !slices.Equal(orderBefore, orderAfter) {
		changes = append(changes, Changed("items", orderBefore, orderAfter))
	}
	return changes
}

// Changed is a field that goes from one value to another.
func Changed[T any](field string, from, to T) FieldChange {
	return FieldChange{Field: field, From: encodeValue(from), To: encodeValue(to)}
}

// Set is a field that had no value.
func Set[T any](field string, to T) FieldChange { return Changed(field, nil, &to) }

// Unset is a field that loses its value.
func Unset[T any](field string, from T) FieldChange { return Changed(field, &from, nil) }

func itemPath(item Item) string { return "items[" + item.ID + "]" }

var jsonNull = json.RawMessage("null")

// diffObjects compares in JSON, so that it covers a field the day it is added.
func diffObjects(path string, before, after json.RawMessage) []FieldChange {
	if bytes.Equal(before, after) {
		return nil
	}
	from, to := fieldsOf(before), fieldsOf(after)
	all := maps.Clone(from)
	maps.Copy(all, to)
	var changes []FieldChange
	for _, name := range slices.Sorted(maps.Keys(all)) {
		old, current := orNull(from[name]), orNull(to[name])
		switch {
		case all[name][0] == '{':
			changes = append(changes, diffObjects(path+name+".", old, current)...)
		case !bytes.Equal(old, current):
			changes = append(changes, FieldChange{Field: path + name, From: old, To: current})
		}
	}
	return changes
}

func orNull(value json.RawMessage) json.RawMessage {
	if value == nil {
		return jsonNull
	}
	return value
}

func fieldsOf(object json.RawMessage) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{}
	if !bytes.Equal(object, jsonNull) {
		_ = json.Unmarshal(object, &fields) // It comes from encodeValue.
	}
	return fields
}

func encodeValue[T any](value T) json.RawMessage {
	encoded, _ := json.Marshal(value) // Normalize keeps times within what JSON can hold.
	return encoded
}
