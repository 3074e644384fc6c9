package sale

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReplaceWordLeavesLongerWords(t *testing.T) {
	assert.Equal(t, "X's annual plan, Joann, annann, ann2 (X) 退款给X了 X", ReplaceWord("ann's annual plan, Joann, annann, ann2 (ann) 退款给ann了 ann", "ann", "X"))
}
