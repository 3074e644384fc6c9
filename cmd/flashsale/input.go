package main

import (
	"io"
	"os"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

// readInput reads a file, or standard input for -, up to the size of an import.
func readInput(path string) ([]byte, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, exitError{err, exitInvalid}
		}
		defer func() { _ = file.Close() }()
	}
	content, err := io.ReadAll(io.LimitReader(file, httpapi.ImportBodyLimit+1))
	if err != nil {
		return nil, exitError{err, exitInvalid}
	}
	if len(content) > httpapi.ImportBodyLimit {
		return nil, sale.Errorf(sale.CodeTooLarge, "%s is over %d MiB", path, httpapi.ImportBodyLimit>>20)
	}
	return content, nil
}
