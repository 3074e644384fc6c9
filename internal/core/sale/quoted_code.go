package sale

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// HiddenCode stands where a text quoted a coupon code.
	HiddenCode = "[code]"
	// MinQuoteBytes is the length from which a code or an id is looked for in any text.
	// A shorter one is more likely to be an ordinary word or an amount.
	MinQuoteBytes = 6
	// maxCodeParts is how many words a quoted code may be broken into.
	maxCodeParts = 16
)

// Quote is a stretch of someone's text that may be a coupon code, however it was typed.
type Quote struct {
	start, end int
	// Loose is its LooseCouponCode.
	Loose string
}

// Quotes returns every such stretch, by its start, and the longest first.
func Quotes(text string) (quotes []Quote) {
	words := wordsOf(text)
	for first := range words {
		for last := min(first+maxCodeParts, len(words)) - 1; last >= first; last-- {
			q := Quote{start: words[first].start, end: words[last].end}
			q.Loose = LooseCouponCode(text[q.start:q.end])
			if min(len(q.Loose), q.end-q.start) >= MinQuoteBytes && len(q.Loose) <= MaxCodeBytes {
				quotes = append(quotes, q)
			}
		}
	}
	return quotes
}

// wordsOf takes each letter of a script such as Chinese for a word.
func wordsOf(text string) (words []Quote) {
	var before rune
	for at, r := range text {
		if end := at + utf8.RuneLen(r); joinsWords(before) && joinsWords(r) {
			words[len(words)-1].end = end
		} else if joinsWords(r) || unicode.IsLetter(r) {
			words = append(words, Quote{start: at, end: end})
		}
		before = r
	}
	return words
}

// HideCodes replaces those of the text's Quotes that are codes. The text never grows.
func HideCodes(text string, codes []Quote) string {
	var hidden strings.Builder
	done := 0
	for _, code := range codes {
		if code.start >= done {
			hidden.WriteString(text[done:code.start] + HiddenCode)
		}
		done = max(done, code.end)
	}
	return hidden.String() + text[done:]
}
