package table

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var (
	chineseTitles = []string{
		"冬季大促", "10元优惠券", "满100减20", "羊毛大衣（加厚）", "女鞋特价", "双11", "T恤", "跑鞋 42码", "iPhone手机壳", "券", "10元", "茶", "秒杀",
		"限时抢购，先到先得！", "優惠券", "臺灣烏龍茶", "联通", "新品🎉", "红包", "茅台酒", "小米手机", "蓝牙耳机", "Nike跑鞋", "A款", "5折", "“爆款”", "螺蛳粉",
	}
	westernTitles = []string{
		"Café", "Größe M", "München", "Crème brûlée", "Señor", "Été", "Promoção", "Süßes", "Smørrebrød", "Äpfel", "10 € off", "€10", "£5",
		"“Deal” – today’s", "Müller", "Brûlée", "20°C", "Acme®", "ÉTÉ", "créée", "½ price", "¡Olé!", "Pääsiäinen", "Noël", "5\u00a0€", "m²", "Straße", "Crème", "PROMOÇÃO", "GRÖßE", "Øl",
	}
	otherTitles = []string{"қалам", "чăваш", "Ԥсҳәы", "Кофе", "мода", "Ø 20", "Cafe\u0301", "Καφές", "שלום", "قهوة", "Łódź", "Ștefan", "Phở bò", "5 µΩ", "ñá", "さくら", "커피"}
)

func titleFile(t *testing.T, in encoding.Encoding, title string) (text string, file []byte) {
	t.Helper()
	text = "item_id,item_title,price\n1," + title + ",5\n"
	file, err := in.NewEncoder().Bytes([]byte(text))
	require.NoError(t, err)
	return text, file
}

func TestTextIsDecodedAsItWasWritten(t *testing.T) {
	all := append(append(append([]string{}, chineseTitles...), westernTitles...), otherTitles...)
	for name, c := range map[string]struct {
		encoding encoding.Encoding
		titles   []string
		guess    string
	}{
		"GB18030":            {simplifiedchinese.GB18030, chineseTitles, "gb18030"},
		"Windows-1252":       {charmap.Windows1252, westernTitles, "windows-1252"},
		"UTF-8":              {unicode.UTF8, all, ""},
		"UTF-8 with BOM":     {unicode.UTF8BOM, all, ""},
		"UTF-16LE with BOM":  {unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), all, ""},
		"UTF-16BE with BOM":  {unicode.UTF16(unicode.BigEndian, unicode.UseBOM), all, ""},
		"UTF-16LE, unmarked": {unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), all, "utf-16le"},
		"UTF-16BE, unmarked": {unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), all, "utf-16be"},
		"UTF-32BE with BOM":  {utf32.UTF32(utf32.BigEndian, utf32.UseBOM), all, ""},
		"UTF-32LE with BOM":  {utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), all, ""},
	} {
		for _, title := range c.titles {
			want, file := titleFile(t, c.encoding, title)
			got, guessed, err := DecodeText(file, "")
			if assert.NoError(t, err, "%s in %s", title, name) {
				assert.Equal(t, [2]string{want, c.guess}, [2]string{got, guessed}, name)
			}
		}
	}
}

func TestANamedEncodingIsUsedUnlessTheFileHasAMark(t *testing.T) {
	for _, c := range []struct {
		title, label string
		in           encoding.Encoding
	}{
		{"Зимняя распродажа", "windows-1251", charmap.Windows1251},
		{"Żółte słońce", "CP1250", charmap.Windows1250},
		{"冬のセール", "shift_jis", japanese.ShiftJIS},
		{"冬季大特賣", "big5", traditionalchinese.Big5},
		{"女鞋", "gbk", simplifiedchinese.GBK}, // Its bytes are also UTF-8.
		{"Café \ufffd", "gbk", unicode.UTF8BOM},
	} {
		want, file := titleFile(t, c.in, c.title)
		got, guessed, err := DecodeText(file, c.label)
		require.NoError(t, err)
		assert.Equal(t, [2]string{want, ""}, [2]string{got, guessed})
	}
	_, _, err := DecodeText([]byte("id"), "ansi")
	assert.ErrorContains(t, err, `encoding: "ansi" is not`)
}

func TestDamagedTextAndOtherScriptsAreRefused(t *testing.T) {
	_, russian := titleFile(t, charmap.Windows1251, "кофе")
	for _, file := range []string{"\xef\xbb\xbfid\nCaf\xe9", "\xff\xfe\n\x00d", "id\nTh\xe9 vert\nCafé crème\n", "id\nCr\xe8me \xe0 \n冬季大促\n", string(russian)} {
		_, _, err := DecodeText([]byte(file), "")
		assert.ErrorContains(t, err, "line 2: the text is damaged", "%q", file)
	}
	_, _, err := DecodeText([]byte("Caf\xe9"), "utf-8")
	assert.ErrorContains(t, err, "name the encoding")
}

func FuzzDecodeText(f *testing.F) {
	for _, seed := range []string{"plain", "Caf\xe9", "\xc5\xae\xd0\xac", "\xff\xfea\x00", "\x84\x31\x95\x33a", "女鞋"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if text, _, err := DecodeText(file, ""); err == nil {
			require.True(t, utf8.ValidString(text))
		}
	})
}
