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
		"冬季大促", "10元优惠券", "满100减20", "羊毛大衣（加厚）", "女鞋", "双11", "T恤", "跑鞋 42码", "iPhone手机壳", "券", "10元", "茶", "秒杀",
		"限时抢购，先到先得！", "優惠券", "臺灣烏龍茶", "联通", "新品🎉", "红包", "茅台", "小米", "蓝牙耳机", "Nike跑鞋", "A款", "5折", "“爆款”", "螺蛳粉",
	}
	westernTitles = []string{
		"Café", "Größe M", "München", "Crème brûlée", "Señor", "Été", "Promoção", "Süßes", "Smørrebrød", "Äpfel", "10 € off", "€10", "£5",
		"“Deal” – today’s", "Müller", "Brûlée", "20°C", "Acme®", "ÉTÉ", "créée", "½ price", "¡Olé!", "Pääsiäinen", "Noël", "5\u00a0€", "m²", "Straße", "Crème",
	}
	otherTitles = []string{"Кофе", "мода", "Ø 20", "Cafe\u0301", "Καφές", "שלום", "قهوة", "Łódź", "Ștefan", "Phở bò", "5 µΩ", "ñá", "さくら", "커피"}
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
	}{
		"GB18030":            {simplifiedchinese.GB18030, chineseTitles},
		"Windows-1252":       {charmap.Windows1252, westernTitles},
		"UTF-8":              {unicode.UTF8, all},
		"UTF-8 with BOM":     {unicode.UTF8BOM, all},
		"UTF-16LE with BOM":  {unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), all},
		"UTF-16BE with BOM":  {unicode.UTF16(unicode.BigEndian, unicode.UseBOM), all},
		"UTF-16LE, unmarked": {unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), all},
		"UTF-16BE, unmarked": {unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), all},
		"UTF-32LE with BOM":  {utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), all},
	} {
		for _, title := range c.titles {
			want, file := titleFile(t, c.encoding, title)
			got, err := DecodeText(file)
			if assert.NoError(t, err, "%s in %s", title, name) {
				assert.Equal(t, want, got, name)
			}
		}
	}
}

func TestOtherEncodingsAreRefusedNotGarbled(t *testing.T) {
	for title, in := range map[string]encoding.Encoding{
		"Зимняя распродажа": charmap.Windows1251,
		"кофе":              charmap.Windows1251,
		"Χειμερινές":        charmap.Windows1253,
		"Żółte słońce":      charmap.Windows1250,
		"冬のセール":             japanese.ShiftJIS,
		"冬季大特賣，一人一件":        traditionalchinese.Big5,
	} {
		_, file := titleFile(t, in, title)
		text, err := DecodeText(file)
		assert.ErrorContains(t, err, "line 2: the text's encoding", "%s was read as %s", title, text)
	}
}

func TestDamagedTextIsRefused(t *testing.T) {
	for _, file := range []string{"\xef\xbb\xbfid\nCaf\xe9", "\xff\xfei\x00d", "id\nCafé crème\nTh\xe9 vert\n", "id\n冬季大促\nCr\xe8me\n"} {
		_, err := DecodeText([]byte(file))
		assert.Error(t, err, "%q", file)
	}
}

func FuzzDecodeText(f *testing.F) {
	for _, seed := range []string{"plain", "Caf\xe9", "\xc5\xae\xd0\xac", "\xff\xfea\x00", "\x84\x31\x95\x33a", "女鞋"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if text, err := DecodeText(file); err == nil {
			require.True(t, utf8.ValidString(text))
		}
	})
}
