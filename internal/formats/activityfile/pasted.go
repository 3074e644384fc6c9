package activityfile

import (
	"bytes"
	"fmt"
	"regexp"

	"flashsale/internal/core/sale"
)

var (
	fence = regexp.MustCompile("(?m)^(```|~~~)")
	// lookalike finds, where YAML's layout is, what a web page or an input method puts in place of ASCII.
	lookalike = regexp.MustCompile(`(?m)^[ -]*(?:[a-z_]+:? ?)?([\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}\x{feff}：])|^ *([–\t])[ -]*[a-z_]+:`)
)

// explainPasted adds to a file's error what came along when it was pasted. The
// parser's own message points elsewhere, as these characters are text to it.
func explainPasted(format Format, content []byte, err error) error {
	lineAt := func(offset int) int { return 1 + bytes.Count(content[:offset], []byte("\n")) }
	if at := fence.FindIndex(content); at != nil {
		return fmt.Errorf("line %d: %s is a Markdown fence; delete it and its twin (%w)", lineAt(at[0]), content[at[0]:at[1]], err)
	}
	if at := lookalike.FindSubmatchIndex(content); at != nil && format == YAML {
		found := bytes.Runes(content[max(at[2], at[4]):at[1]])[0]
		return fmt.Errorf("line %d: YAML takes the character %s for text; type it again as a plain space, colon or hyphen (%w)",
			lineAt(at[0]), sale.NameCharacter(found), err)
	}
	return err
}
