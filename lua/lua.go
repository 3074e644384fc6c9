// Package lua embeds the Redis scripts: one file for each change of state, each
// opening with its contract.
//
// Redis keeps the writes of a script that fails, so every script decides first
// and writes last. The client resends after a timeout, so every script is safe
// to run twice. Lua numbers are doubles, so ids and money stay strings.
package lua

import "embed"

//go:embed *.lua
var files embed.FS

// Source joins the named files, of which the last is a script, behind those that
// all scripts share. It panics for an unknown name, which is a mistake in the program.
func Source(names ...string) (source string) {
	for _, name := range append([]string{"prelude", "stock", "holder", "line", "report"}, names...) {
		source += read(name)
	}
	return source
}

func read(name string) string {
	source, err := files.ReadFile(name + ".lua")
	if err != nil {
		panic(err)
	}
	return string(source)
}
