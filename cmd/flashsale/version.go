package main

import "fmt"

// version is set by the linker in a packaged build.
var version = "dev"

type versionCommand struct{}

func (versionCommand) Run() error {
	fmt.Println("flashsale", version)
	return nil
}
