package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	utf16 "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const adviceUTF8 = "save the file as CSV UTF-8, or as XLSX"

// UTF-32's little-endian mark starts with that of UTF-16, so it comes first.
var byteOrderMarks = []struct {
	mark     string
	encoding encoding.Encoding
}{
	{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xff\xfe", utf16.UTF16(utf16.LittleEndian, utf16.IgnoreBOM)},
	{"\xfe\xff", utf16.UTF16(utf16.BigEndian, utf16.IgnoreBOM)},
	{"\x84\x31\x95\x33", simplifiedchinese.GB18030},
}

// DecodeText returns the text of a file in UTF-8, UTF-16, UTF-32, GB18030 or
// Windows-1252. Without a byte order mark many files are valid in several of
// them, so a reading is taken only if it looks like words and its rivals do not.
func DecodeText(file []byte) (string, error) {
	if rest, marked := bytes.CutPrefix(file, []byte("\xef\xbb\xbf")); marked {
		if !utf8.Valid(rest) {
			return "", errors.New("the file is marked as UTF-8, but part of it is not; " + adviceUTF8)
		}
		return string(rest), nil
	}
	if declared, rest := declaredEncoding(file); declared != nil {
		text, valid := decode(declared, rest)
		if !valid {
			return "", errors.New("the file is cut short or damaged, or is not text")
		}
		return text, nil
	}
	if !utf8.Valid(file) {
		return decodeLegacy(file)
	}
	if isGarbledUTF8(string(file)) {
		if text, valid := decode(simplifiedchinese.GB18030, file); valid && judgeChinese(text) == natural {
			return text, nil
		}
	}
	return string(file), nil
}

func declaredEncoding(file []byte) (_ encoding.Encoding, rest []byte) {
	for _, bom := range byteOrderMarks {
		if rest, marked := bytes.CutPrefix(file, []byte(bom.mark)); marked {
			return bom.encoding, rest
		}
	}
	// Headings are ASCII, which in UTF-16 makes every other byte zero.
	var zeros [2]int
	start := file[:min(len(file), 1024)]
	for n, b := range start {
		if b == 0 {
			zeros[n%2]++
		}
	}
	switch {
	case zeros[1] > len(start)/4:
		return utf16.UTF16(utf16.LittleEndian, utf16.IgnoreBOM), file
	case zeros[0] > len(start)/4:
		return utf16.UTF16(utf16.BigEndian, utf16.IgnoreBOM), file
	default:
		return nil, file
	}
}

func decode(from encoding.Encoding, file []byte) (text string, valid bool) {
	decoded, err := from.NewDecoder().Bytes(file)
	return string(decoded), err == nil && !bytes.ContainsRune(decoded, utf8.RuneError)
}

// verdict says how much a reading looks like something that a person wrote.
type verdict int

const (
	garbled verdict = iota
	unusual
	natural
)

func decodeLegacy(file []byte) (string, error) {
	if line, found := strayInUTF8(file); found {
		return "", fmt.Errorf("line %d: the text is not UTF-8, as the rest of the file is; %s", line, adviceUTF8)
	}
	asChinese, asWestern := garbled, garbled
	chinese, valid := decode(simplifiedchinese.GB18030, file)
	if valid {
		asChinese = judgeChinese(chinese)
	}
	western, valid := decode(charmap.Windows1252, file)
	if valid {
		asWestern = judgeWestern(western)
	}
	switch {
	case asChinese > asWestern:
		return chinese, nil
	case asWestern > asChinese:
		return western, nil
	}
	first := bytes.IndexFunc(file, func(r rune) bool { return r >= utf8.RuneSelf })
	line := bytes.Count(file[:first], []byte("\n")) + 1
	if asChinese == garbled {
		return "", fmt.Errorf("line %d: the text's encoding is not UTF-8, GB18030 or Windows-1252; %s", line, adviceUTF8)
	}
	return "", fmt.Errorf("line %d: the text's encoding could be GB18030 or Windows-1252; %s", line, adviceUTF8)
}

// strayInUTF8 finds the first bad line of a file whose other lines show it to be UTF-8.
func strayInUTF8(file []byte) (first int, found bool) {
	number, good, bad := 0, 0, 0
	for line := range bytes.Lines(file) {
		number++
		if !utf8.Valid(line) {
			first, bad = cmp.Or(first, number), bad+1
		} else if bytes.ContainsFunc(line, func(r rune) bool { return utf8.RuneLen(r) > 2 }) {
			good++
		}
	}
	return first, good >= bad
}

// run is a stretch of characters outside ASCII, with the characters on either side.
type run struct {
	text          string
	before, after rune
}

func (r run) inWord() bool { return unicode.IsLetter(r.before) || unicode.IsLetter(r.after) }

func runsOf(text string) iter.Seq[run] {
	return func(yield func(run) bool) {
		for at := 0; at < len(text); at++ {
			start := at
			for at < len(text) && text[at] >= utf8.RuneSelf {
				at++
			}
			if at == start {
				continue
			}
			found := run{text: text[start:at]}
			if start > 0 {
				found.before = rune(text[start-1])
			}
			if at < len(text) {
				found.after = rune(text[at])
			}
			if !yield(found) {
				return
			}
		}
	}
}

// judgeChinese relies on Western text, read as GB18030, giving rare characters
// that stand alone inside words.
func judgeChinese(text string) verdict {
	var counts [natural + 1]int
	seen := map[rune]verdict{'€': garbled} // It is the same byte in Windows-1252.
	for run := range runsOf(text) {
		stray := utf8.RuneCountInString(run.text) == 1 && (unicode.IsLower(run.before) || unicode.IsLower(run.after))
		for _, r := range run.text {
			if unicode.Is(unicode.Co, r) {
				return garbled
			}
			judged, found := seen[r]
			if !found {
				judged = judgeCharacter(r)
				seen[r] = judged
			}
			if stray && unicode.Is(unicode.Han, r) {
				judged = min(judged, unusual)
			}
			counts[judged]++
		}
	}
	switch {
	case counts[natural] >= 3*(counts[unusual]+counts[garbled]):
		return natural
	case 2*(counts[natural]+counts[unusual]) >= counts[garbled]:
		return unusual
	default:
		return garbled
	}
}

// judgeCharacter goes by the codes, as GB2312 and Big5 both list their everyday
// characters first. Other encodings all but never form a four-byte code.
func judgeCharacter(r rune) verdict {
	// A character that an encoding lacks has an empty code.
	gb, _ := simplifiedchinese.GB18030.NewEncoder().String(string(r))
	big5, _ := traditionalchinese.Big5.NewEncoder().String(string(r))
	inGB2312 := len(gb) == 2 && gb[0] >= 0xa1 && gb[1] >= 0xa1
	switch {
	case len(gb) == 4, inGB2312 && gb[0] <= 0xa3, inGB2312 && gb[0] >= 0xb0 && gb[0] <= 0xd7:
		return natural
	case !inGB2312 && len(big5) == 2 && big5[0] >= 0xa4 && big5[0] <= 0xc5:
		return unusual
	default:
		return garbled
	}
}

// judgeWestern relies on other scripts, read as Windows-1252, giving long jumbles
// of accented letters and signs.
func judgeWestern(text string) verdict {
	var total, odd int
	for run := range runsOf(text) {
		total += len(run.text)
		if !isWestern(run) {
			odd += len(run.text)
		}
	}
	switch {
	case odd == 0:
		return natural
	case odd*4 <= total:
		return unusual
	default:
		return garbled
	}
}

const westernPunctuation = "\u00a0€„…‘’“”•–—™«»¿¡®©"

func isWestern(r run) bool {
	if utf8.RuneCountInString(r.text) == 1 {
		// Inside a word, a sign such as ³ is a letter of another code page.
		only, _ := utf8.DecodeRuneInString(r.text)
		return unicode.IsLetter(only) || !unicode.IsLower(r.before) || !unicode.IsLower(r.after) ||
			strings.ContainsRune(westernPunctuation+"´·\u00ad", only)
	}
	if strings.ContainsAny(r.text, "¿¡") && (unicode.IsLetter(r.before) || unicode.IsDigit(r.before)) {
		return false // They open a sentence.
	}
	core := []rune(strings.Trim(r.text, westernPunctuation))
	if len(core) <= 1 {
		return r.inWord() || len(core) == 0 || strings.ContainsAny(r.text, "\u00a0€–—“”")
	}
	if len(core) > 3 || !r.inWord() {
		return false
	}
	for n, letter := range core {
		switch {
		case !unicode.In(letter, unicode.Lu, unicode.Ll) && letter != '’':
			return false
		case n == 0 || letter == 'ß':
		case unicode.IsUpper(letter) && (unicode.IsLower(core[n-1]) || unicode.IsLower(r.before)):
			return false
		case unicode.IsLower(letter) && unicode.IsUpper(core[n-1]) && unicode.IsLetter(r.before):
			return false
		}
	}
	return true
}

// isGarbledUTF8 spots GB18030 that happens to be valid UTF-8, as 女鞋 is. It then
// reads as two-byte letters that form no word of any one script.
func isGarbledUTF8(text string) bool {
	found := false
	for run := range runsOf(text) {
		if strings.ContainsFunc(run.text, func(r rune) bool { return utf8.RuneLen(r) > 2 }) {
			return false
		}
		found = found || isJumble(run)
	}
	return found
}

var twoByteScripts = []*unicode.RangeTable{unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Armenian, unicode.Hebrew}

func isJumble(r run) bool {
	scripts := 0
	for _, script := range twoByteScripts {
		if strings.ContainsFunc(r.text, func(r rune) bool { return unicode.Is(script, r) }) {
			scripts++
		}
	}
	if scripts > 1 || strings.ContainsFunc(r.text, func(c rune) bool { return !unicode.IsGraphic(c) && !unicode.Is(unicode.Cf, c) }) {
		return true
	}
	first, size := utf8.DecodeRuneInString(r.text)
	return !r.inWord() && (strings.ContainsFunc(r.text, isRareLetter) || strings.ContainsRune("ЪЫЬ", first) ||
		size == len(r.text) && unicode.In(first, unicode.Armenian, unicode.Hebrew))
}

// isRareLetter covers phonetic letters, loose accents, archaic Greek and Cyrillic beyond the Slavic alphabets.
func isRareLetter(r rune) bool {
	return (r >= 0x180 && r <= 0x385 || r >= 0x3cf && r <= 0x3ff || r >= 0x460 && r <= 0x52f) && !strings.ContainsRune("ơưȘșȚțəʼ˚˜ңүұһөӨҮҰҺҢ", r)
}
