package main

import (
	"io"
	"os"

	"flashsale/internal/core/sale"
)

// readInput reads a file, or for - standard input.
func readInput(path string, limit int) ([]byte, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, exitError{err, exitInvalid}
		}
		defer func() { _ = file.Close() }()
	}
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return nil, exitError{err, exitInvalid}
	}
	if len(content) > limit {
		return nil, sale.Errorf(sale.CodeTooLarge, "%s is over %d MiB", path, limit>>20)
	}
	return content, nil
}
