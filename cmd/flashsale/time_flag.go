package main

import (
	"encoding/json"
	"reflect"

	"github.com/alecthomas/kong"

	"flashsale/internal/core/sale"
)

// readTimeFlag takes the spellings that the API takes, and refuses the rest in its words.
func readTimeFlag(ctx *kong.DecodeContext, into reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("time", &text); err != nil {
		return err
	}
	quoted, _ := json.Marshal(text) // Strings always encode.
	moment, err := sale.ReadTime(quoted)
	into.Set(reflect.ValueOf(moment))
	return err
}
