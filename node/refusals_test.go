package node

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/valyala/fasthttp"

	"flashsale/internal/core/gate"
)

func TestAnUnknownVerdictIsAnErrorAndNoWin(t *testing.T) {
	var response fasthttp.Response
	refusalOfAnswer(gate.Answer{Verdict: '?'}).Fill(&response)
	require.Equal(t, fasthttp.StatusInternalServerError, response.StatusCode())
}
