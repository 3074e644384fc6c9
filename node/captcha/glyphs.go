package captcha

import (
	"image"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/gobolditalic"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

const (
	alphabet = "0123456789+-=?"
	// The sizes of type, in pixels.
	smallestSize, largestSize, sizeStep = 35, 65, 5
)

// glyph is a sign in one font and size.
type glyph struct {
	size int
	dots []dot
}

// dot is a pixel with ink, counted from the start of the glyph's baseline.
type dot struct {
	x, y  int8
	shade uint8
}

// glyphs has every look of each sign. The fonts are plain ones, as "+" and "-"
// are hard to tell apart in decorative fonts.
var glyphs = sync.OnceValue(func() map[rune][]glyph {
	looks := map[rune][]glyph{}
	for _, file := range [][]byte{gobold.TTF, gobolditalic.TTF} {
		typeface, _ := opentype.Parse(file) // The fonts are compiled in, and tests draw with them.
		for size := smallestSize; size <= largestSize; size += sizeStep {
			face, _ := opentype.NewFace(typeface, &opentype.FaceOptions{Size: float64(size), DPI: 72})
			for _, sign := range alphabet {
				looks[sign] = append(looks[sign], glyph{size, rasterize(face, sign)})
			}
		}
	}
	return looks
})

func rasterize(face font.Face, sign rune) (dots []dot) {
	box, mask, corner, _, _ := face.Glyph(fixed.Point26_6{}, sign)
	for y := range box.Dy() {
		for x := range box.Dx() {
			_, _, _, cover := mask.At(corner.X+x, corner.Y+y).RGBA()
			if shade := uint8(int(cover) * len(shades) >> 16); shade > 0 {
				at := box.Min.Add(image.Pt(x, y))
				dots = append(dots, dot{int8(at.X), int8(at.Y), shade})
			}
		}
	}
	return dots
}
