package table

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// DecodeText returns a file's text: by its byte order mark, else by the WHATWG
// label, else as UTF-8. Only a file that is none of these has its encoding guessed.
func DecodeText(file []byte, label string) (text, guessed string, err error) {
	mark := byteOrderMark.FindString(fmt.Sprintf("%.4x", file))
	if label == "" && mark == "" {
		guessed = guessEncoding(file)
	}
	named, err := htmlindex.Get(cmp.Or(label, guessed, "utf-8"))
	if err != nil {
		return "", "", fmt.Errorf("encoding: %.40q is not a WHATWG label such as gb18030 or windows-1252", label)
	}
	decoder := unicode.BOMOverride(named.NewDecoder())
	if mark == "fffe0000" || mark == "0000feff" { // BOMOverride does not know UTF-32.
		decoder = utf32.UTF32(utf32.BigEndian, utf32.UseBOM).NewDecoder()
	}
	decoded, _, err := transform.Bytes(transform.Chain(decoder, unicode.UTF8BOM.NewDecoder()), file)
	if lost := []byte("\ufffd"); err != nil || bytes.Count(decoded, lost) > bytes.Count(file, lost) {
		line := 1 + bytes.Count(decoded[:max(bytes.Index(decoded, lost), 0)], []byte("\n"))
		return "", "", fmt.Errorf("line %d: the text is damaged, or its encoding is not known; name the encoding, or save the file as UTF-8", line)
	}
	return string(decoded), guessed, nil
}

var (
	byteOrderMark = regexp.MustCompile(`^(fffe0000|0000feff|efbbbf|fffe|feff)`)
	paddedLetters = regexp.MustCompile(`[A-Za-z]\x00[A-Za-z]`)
	// everydayChinese is a common character of GB18030, read as Windows-1252, that is not inside a word as ÇÃ is in AÇÃO.
	everydayChinese = regexp.MustCompile(`[^A-Za-z][¡-£°-×][¡-þ]|[¡-£°-×][¡-þ][^A-Za-z]`)
	// A few words of GB18030 can be valid UTF-8, as 10元 is 10Ԫ. This finds those that give signs no alphabet in use has.
	chineseAsUTF8 = regexp.MustCompile(`^[\x00-\x{7ff}]*[ȡ-ȯ˥-˫Ϙ-ϡԀ-ԏԦ-ԯ][\x00-\x{7ff}]*$`)
	// notWestern is what other scripts, and UTF-8's accents, become in Windows-1252.
	notWestern = regexp.MustCompile(`[^\x00-\x7f\x{a0}]{4}|Ã[¡-¿]`)
)

// guessEncoding knows what spreadsheets save with no mark. It answers "" for UTF-8, and for what it does not know.
func guessEncoding(file []byte) string {
	// Headings are ASCII, which UTF-16 pads with zeros. Where a letter stands tells the byte order.
	if start := file[:min(len(file), 1024)]; bytes.Count(start, []byte{0}) > len(start)/4 {
		if letters := paddedLetters.FindIndex(start); letters != nil && letters[0]%2 == 1 {
			return "utf-16be"
		}
		return "utf-16le"
	} else if utf8.Valid(file) && !chineseAsUTF8.Match(file) {
		return ""
	}
	western, _ := charmap.Windows1252.NewDecoder().Bytes(file) // It replaces what it cannot read.
	if _, _, err := DecodeText(file, "gb18030"); err == nil && everydayChinese.Match(western) {
		return "gb18030"
	} else if utf8.Valid(file) || notWestern.Match(western) {
		return ""
	}
	return "windows-1252"
}
