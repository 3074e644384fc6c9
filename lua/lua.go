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

// Source returns the named script behind the three files that all scripts share.
// It panics for an unknown name, which is a mistake in the program.
func Source(name string) string {
	return read("prelude") + read("stock") + read("holder") + read(name)
}

func read(name string) string {
	source, err := files.ReadFile(name + ".lua")
	if err != nil {
		panic(err)
	}
	return string(source)
}
