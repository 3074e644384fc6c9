package sale

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// ReplaceWord replaces an id or a code in someone's text, except where it is part of a longer word.
func ReplaceWord(text, word, replacement string) string {
	if word == "" {
		return text
	}
	var replaced strings.Builder
	for done := 0; ; {
		at := strings.Index(text[done:], word)
		if at < 0 {
			return replaced.String() + text[done:]
		}
		start, end := done+at, done+at+len(word)
		before, _ := utf8.DecodeLastRuneInString(text[:start])
		after, _ := utf8.DecodeRuneInString(text[end:])
		if joinsWords(before) || joinsWords(after) {
			replaced.WriteString(text[done:end])
		} else {
			replaced.WriteString(text[done:start] + replacement)
		}
		done = end
	}
}

// joinsWords leaves out scripts such as Chinese, which put no space around a word.
func joinsWords(r rune) bool { return unicode.IsDigit(r) || unicode.IsLower(r) || unicode.IsUpper(r) }
