package main

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

// version is set by the linker in a packaged build.
var version string

type versionCommand struct {
	outputFlags
}

type buildFacts struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (c *versionCommand) Run() error {
	return show(c.outputFlags, readBuildFacts(), func(b buildFacts) string { return "flashsale " + b.Version + "\n" })
}

// readBuildFacts falls back on the version that Go derives from the repository.
func readBuildFacts() buildFacts {
	facts := buildFacts{Version: version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if build, ok := debug.ReadBuildInfo(); ok {
		if build.Main.Version != "(devel)" {
			facts.Version = cmp.Or(facts.Version, build.Main.Version)
		}
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				facts.Commit = setting.Value
			}
		}
	}
	facts.Version = cmp.Or(facts.Version, "dev")
	return facts
}
