package ledger

import (
	"embed"
	"io/fs"
	"path"
	"strconv"
	"strings"
)

// migrations has a folder for each version of the schema. Its files run in the
// order of their names, and a statement ends with a semicolon at the end of a line.
//
// The servers commit each statement by itself, and an interrupted version starts
// again from its first. So a statement must be safe to repeat, or else fail with
// one of the errors in doneAlready, as adding a column or an index twice does.
//
//go:embed migrations
var migrations embed.FS

// doneAlready says that a column, an index or a check exists, or is gone.
var doneAlready = []uint16{1060, 1061, 1091, 1826, 3821, 3822}

// step is one statement of a migration.
type step struct {
	file, statement string
}

// readSchema returns the steps of each version, starting with version 1.
func readSchema(folders fs.FS) (versions [][]step, err error) {
	for {
		files, err := fs.Glob(folders, "migrations/"+strconv.Itoa(len(versions)+1)+"/*.sql")
		if len(files) == 0 {
			return versions, err
		}
		var steps []step
		for _, file := range files {
			text, err := fs.ReadFile(folders, file)
			if err != nil {
				return nil, err
			}
			for _, statement := range statements(string(text)) {
				steps = append(steps, step{path.Base(file), statement})
			}
		}
		versions = append(versions, steps)
	}
}

func statements(text string) (all []string) {
	var statement string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "--") {
			continue
		}
		if statement += line + "\n"; strings.HasSuffix(line, ";") {
			all, statement = append(all, statement), ""
		}
	}
	if statement != "" {
		all = append(all, statement)
	}
	return all
}
