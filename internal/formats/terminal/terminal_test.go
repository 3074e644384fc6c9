package terminal_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"flashsale/internal/formats/terminal"
)

func TestCleanSpellsOutWhatATerminalWouldObey(t *testing.T) {
	assert.Equal(t, `a\x1b[2J\r\n\t\u009b\u202e\u2028b`, terminal.Clean("a\x1b[2J\r\n\t\u009b\u202e\u2028b"))
	const ordinary = "冬季\u3000特卖 it's \"50%\" C:\\ 👩\u200d💻"
	assert.Equal(t, ordinary, terminal.Clean(ordinary))
}

func TestWideCharactersAlign(t *testing.T) {
	var table terminal.Table
	table.Row("TITLE", "STOCK", "")
	table.Row("冬季特卖", "5", "x")
	table.Row("Cafe\u0301\n", "50", "y")
	assert.Equal(t, "TITLE     STOCK\n冬季特卖  5      x\nCafe\u0301\\n    50     y\n", table.String())
}

func TestOnlyTheLastCellStaysLong(t *testing.T) {
	long, id := strings.Repeat("长", 40), strings.Repeat("a", 64)
	var table terminal.Table
	table.Row(id, long, long)
	assert.Equal(t, id+"  "+strings.Repeat("长", 31)+"…  "+long+"\n", table.String())
}

func TestJoinedEmojiAndShortRowsKeepTheColumns(t *testing.T) {
	var table terminal.Table
	table.Row("a", "❤️", "x")
	table.Row("b", "👩\u200d💻", "y")
	table.Row("c", "a remark that runs on")
	assert.Equal(t, "a  ❤️  x\nb  👩\u200d💻  y\nc  a remark that runs on\n", table.String())
}
