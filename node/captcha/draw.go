package captcha

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
	"sync"

	"github.com/golang/freetype/truetype"
	"github.com/mojocn/base64Captcha"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/gobolditalic"
)

const imageWidth, imageHeight = 240, 80

var driver = sync.OnceValue(func() *base64Captcha.DriverMath {
	fonts := legibleFonts{"fonts/bold": gobold.TTF, "fonts/italic": gobolditalic.TTF}
	return base64Captcha.NewDriverMath(imageHeight, imageWidth, 0, base64Captcha.OptionShowSlimeLine,
		&color.RGBA{}, fonts, []string{"bold", "italic"})
})

// legibleFonts stands in for the library's decorative fonts, in which "+" and
// "-" are hard to tell apart.
type legibleFonts map[string][]byte

func (f legibleFonts) LoadFontByName(name string) *truetype.Font {
	font, _ := truetype.Parse(f[name]) // The fonts are compiled in, and tests draw with them.
	return font
}

func (f legibleFonts) LoadFontsByNames(names []string) []*truetype.Font {
	fonts := make([]*truetype.Font, len(names))
	for n, name := range names {
		fonts[n] = f.LoadFontByName(name)
	}
	return fonts
}

// shades run from paper to ink.
var shades = color.Palette{color.Gray{Y: 250}, color.Gray{Y: 180}, color.Gray{Y: 110}, color.Gray{Y: 40}}

func draw(text string) (dataURL string, err error) {
	item, err := driver().DrawCaptcha(text)
	if err != nil {
		return "", err
	}
	var encoded bytes.Buffer
	if _, err := item.WriteTo(&encoded); err != nil {
		return "", err
	}
	colored, err := png.Decode(&encoded)
	if err != nil {
		return "", err
	}
	encoded.Reset()
	if err := png.Encode(&encoded, inOneInk(colored)); err != nil {
		return "", err
	}
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes()), nil
}

// inOneInk drops the library's random colors. Some are too pale for people, and
// all of them help a program to tell the digits from the lines.
func inOneInk(colored image.Image) image.Image {
	inked := image.NewPaletted(colored.Bounds(), shades)
	for y := range imageHeight {
		for x := range imageWidth {
			_, _, _, alpha := colored.At(x, y).RGBA()
			inked.SetColorIndex(x, y, uint8(alpha>>14&3))
		}
	}
	return inked
}
