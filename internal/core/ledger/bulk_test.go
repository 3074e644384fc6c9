package ledger

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTextNeverBecomesSQL(t *testing.T) {
	require.Equal(t, `('a-1 b',x'27',x'5c',x'3f',x'0a',x'c3a9','')`, stringList([]string{"a-1 b", "'", `\`, "?", "\n", "é", ""}))
	require.Equal(t, "(NULL)", stringList(nil))
}

func TestBulkSplitsLongStatements(t *testing.T) {
	long := strings.Repeat("x", maxStatementBytes)
	b := bulk{head: "INSERT INTO t", tail: "TAIL"}
	b.row().number(1).null()
	b.row().number(2).str(long)
	b.row().number(3).boolean(true)
	b.finish()
	require.Equal(t, []string{"INSERT INTO t VALUES (1,NULL),(2,'" + long + "') TAIL", "INSERT INTO t VALUES (3,true) TAIL"}, b.statements)
}
