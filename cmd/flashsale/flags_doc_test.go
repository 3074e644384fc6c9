package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite docs/flags.md")

const flagsPageHead = `# Commands and flags

<!-- Generated from cmd/flashsale by "make docs". -->

Every flag is also a variable: ` + "`--admin-token` is `FLASHSALE_ADMIN_TOKEN`" + `. The flag wins over the variable. Put secrets in
variables, because other users of a host can read a command line. A list is separated by commas.
`

func TestFlagReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/flags.md"
	var page strings.Builder
	page.WriteString(flagsPageHead)
	for _, command := range newParser(&cli{}).Model.Leaves(true) {
		writeCommandReference(&page, command)
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(page.String()), 0o644))
	}
	current, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, page.String(), string(current), "run `make docs`")
}

func writeCommandReference(page *strings.Builder, command *kong.Node) {
	var rows, words []string
	for node := command; node.Type == kong.CommandNode; node = node.Parent {
		words = append([]string{node.Name}, words...)
	}
	for _, argument := range command.Positional {
		name := strings.ToUpper(argument.Name)
		if !argument.Required {
			name = "[" + name + "]"
		}
		rows = append(rows, referenceRow(name, argument))
	}
	for _, group := range command.AllFlags(true) {
		for _, option := range group {
			if option.Name != "help" {
				rows = append(rows, referenceRow(flagUsage(option), option.Value))
			}
		}
	}
	fmt.Fprintf(page, "\n## flashsale %s\n\n%s\n", strings.Join(words, " "), command.Help)
	if len(rows) > 0 {
		page.WriteString("\n| Argument | Default | Meaning |\n|---|---|---|\n" + strings.Join(rows, ""))
	}
}

func flagUsage(option *kong.Flag) string {
	usage := "--" + option.Name
	if option.PlaceHolder != "" {
		usage += " " + option.PlaceHolder
	}
	if option.IsSlice() && option.Tag.Sep != -1 {
		usage += ",…"
	}
	return usage
}

func referenceRow(usage string, value *kong.Value) string {
	preset := ""
	switch {
	case value.Required:
		preset = "required"
	case value.Default != "":
		preset = "`" + value.Default + "`"
	}
	cell := strings.NewReplacer("|", `\|`, "<", "&lt;").Replace
	return fmt.Sprintf("| `%s` | %s | %s |\n", cell(usage), preset, cell(value.Help))
}
