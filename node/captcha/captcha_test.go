package captcha

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/width"
)

var issuedAt = time.Date(2027, 1, 10, 2, 0, 0, 0, time.UTC)

func TestCheck(t *testing.T) {
	id, _, err := Issue("secret", "ann", issuedAt)
	require.NoError(t, err)
	answer, parts := Answer("secret", id), strings.Split(id, ".")
	prolonged := parts[0] + ".9" + parts[1] + "." + parts[2]

	for name, c := range map[string]struct {
		secret, shopper, id, answer string
		age                         time.Duration
		genuine, right              bool
	}{
		"right":             {"secret", "ann", id, answer, 0, true, true},
		"at the last ms":    {"secret", "ann", id, answer, Lifetime - time.Millisecond, true, true},
		"full-width digits": {"secret", "ann", id, width.Widen.String(" " + answer), 0, true, true},
		"wrong":             {"secret", "ann", id, answer + "0", 0, true, false},
		"no answer":         {"secret", "ann", id, "", 0, true, false},
		"expired":           {"secret", "ann", id, answer, Lifetime, false, false},
		"prolonged":         {"secret", "ann", prolonged, answer, Lifetime, false, false},
		"another shopper":   {"secret", "bob", id, answer, 0, false, false},
		"another activity":  {"other", "ann", id, answer, 0, false, false},
		"no id":             {"secret", "ann", "", answer, 0, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			nonce, right := Check(c.secret, c.shopper, c.id, c.answer, issuedAt.Add(c.age))
			assert.Equal(t, c.right, right)
			if c.genuine {
				assert.Regexp(t, `^[A-Za-z0-9_-]+$`, nonce)
			} else {
				assert.Empty(t, nonce)
			}
		})
	}
}

func TestQuestionsAddUpAndNoAnswerIsAGoodGuess(t *testing.T) {
	const questions = 8000
	answers := map[int]int{}
	for n := range questions {
		q := questionOf("secret", strconv.Itoa(n))
		var left, signedRight int
		_, err := fmt.Sscanf(q.text, "%d%d=?", &left, &signedRight)
		require.NoError(t, err)
		require.Equal(t, left+signedRight, q.answer, q.text)
		require.Regexp(t, `^\d\d[-+]\d=`, q.text)
		answers[q.answer]++
	}
	for answer, count := range answers {
		assert.Less(t, count, questions/50, "answer %d", answer)
	}
}

func decode(t *testing.T, dataURL string) *image.Paletted {
	encoded, found := strings.CutPrefix(dataURL, "data:image/png;base64,")
	require.True(t, found)
	picture, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	require.NoError(t, err)
	require.IsType(t, &image.Paletted{}, picture)
	return picture.(*image.Paletted)
}

func TestImageIsAPNGWithInkAndPaper(t *testing.T) {
	_, dataURL, err := Issue("secret", "ann", issuedAt)
	require.NoError(t, err)
	picture := decode(t, dataURL)
	assert.Equal(t, image.Rect(0, 0, 240, 80), picture.Bounds())
	assert.Contains(t, picture.Pix, uint8(0))
	assert.Contains(t, picture.Pix, uint8(len(shades)-1))
}

func TestEverySignFitsThePictureInEveryLook(t *testing.T) {
	for _, sign := range alphabet {
		require.Len(t, glyphs()[sign], 14, "%c", sign)
		for _, look := range glyphs()[sign] {
			require.NotEmpty(t, look.dots, "%c", sign)
			top, bottom := look.dots[0], look.dots[len(look.dots)-1]
			baseline := (imageHeight + look.size) / 2
			assert.Greater(t, float64(baseline-maxLift+int(top.y)), rippleHeight, "%c at %d", sign, look.size)
			assert.Less(t, float64(baseline+int(bottom.y)), imageHeight-rippleHeight-1, "%c at %d", sign, look.size)
		}
	}
}

func TestAQuestionIsDrawnAnewOnCleanPaper(t *testing.T) {
	seen := map[string]bool{}
	for range 200 {
		dataURL, err := draw("88+8=?")
		require.NoError(t, err)
		require.False(t, seen[dataURL])
		seen[dataURL] = true
		paper := bytes.Count(decode(t, dataURL).Pix, []byte{0})
		require.InDelta(t, 0.82, float64(paper)/(imageWidth*imageHeight), 0.13)
	}
}

func BenchmarkIssue(b *testing.B) {
	for b.Loop() {
		_, _, err := Issue("secret", "ann", issuedAt)
		require.NoError(b, err)
	}
}
