package main

import (
	"fmt"
	"os"

	"flashsale/deploy"
)

type deployFilesCommand struct {
	Folder string `arg:"" help:"Where to write them. No file is overwritten."`
}

func (c deployFilesCommand) Run() error {
	if err := os.CopyFS(c.Folder, deploy.Files); err != nil {
		return fmt.Errorf("write the deployment files: %w", err)
	}
	return nil
}
