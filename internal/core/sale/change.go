package sale

import "encoding/json"

// Action is what applying a definition does to an activity.
type Action string

// The actions.
const (
	ActionCreate    Action = "create"
	ActionUpdate    Action = "update"
	ActionUnchanged Action = "unchanged"
)

// Change says how a definition differs from the stored one. Only an update has fields.
type Change struct {
	ID     string        `json:"id"`
	Action Action        `json:"action"`
	Fields []FieldChange `json:"fields"`
}

// FieldChange is one difference. Field is a path such as ends_at or
// items[shoe-42].stock, or items[shoe-42] for an item that comes or goes.
// From and To are spelled as in a definition, and null where there is no value.
type FieldChange struct {
	Field string          `json:"field"`
	From  json.RawMessage `json:"from"`
	To    json.RawMessage `json:"to"`
}

// ImportResult is the reply to an import. After a dry run, the activities are
// shown as they would be.
type ImportResult struct {
	Page[AdminActivity]
	DryRun   bool      `json:"dry_run"`
	Changes  []Change  `json:"changes"`
	Warnings []Warning `json:"warnings"`
}

// PutResult is the reply to a PUT or a copy. After a dry run, the activity is shown as it would be.
type PutResult struct {
	AdminActivity
	Warnings []Warning `json:"warnings"`
}
