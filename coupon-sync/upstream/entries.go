package upstream

import (
	"encoding/json"
	"fmt"
	"slices"

	"flashsale/internal/core/sale"
)

// parseEntries keeps an activity that is listed twice only if its entries agree,
// as they do when it moves to the next page during a poll.
func (c *Client) parseEntries(entries []json.RawMessage) ([]sale.Definition, []sale.SkippedEntry) {
	var definitions []sale.Definition
	var skipped []sale.SkippedEntry
	positions, refused := map[string]int{}, map[string]bool{}
	skip := func(id, cause string) {
		if id == "" || !refused[id] {
			skipped = append(skipped, sale.SkippedEntry{ID: c.redact(id), Cause: c.redact(cause)})
		}
		refused[id] = true
	}
	for n, entry := range entries {
		definition, err := sale.ParseDefinition("", entry)
		first, repeated := positions[definition.ID]
		switch {
		case err != nil && definition.ID == "":
			skip("", fmt.Sprintf("entry %d: %v", n+1, err))
		case err != nil:
			skip(definition.ID, err.Error())
		case !repeated:
			positions[definition.ID] = len(definitions)
			definitions = append(definitions, definition)
		case definitions[first].ETag() != definition.ETag():
			skip(definition.ID, "is listed twice, with different content")
		}
	}
	return slices.DeleteFunc(definitions, func(d sale.Definition) bool { return refused[d.ID] }), skipped
}
