package captcha

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"sync"
)

const (
	imageWidth, imageHeight = 240, 80
	// maxLift is how far above the middle a sign may stand.
	maxLift = 14
	// rippleHeight is how far a column of the text moves up or down.
	rippleHeight = 1.5
	strokes      = 3
	// strokeReach is how far a stroke's ink spreads to either side.
	strokeReach = 2
)

// shades run from paper to ink. Colors would help a program to tell the signs from the strokes.
var shades = color.Palette{color.Gray{Y: 250}, color.Gray{Y: 180}, color.Gray{Y: 110}, color.Gray{Y: 40}}

// easel is the memory for drawing and encoding one picture.
type easel struct {
	picture *image.Paletted
	file    bytes.Buffer
	encoder *png.EncoderBuffer
}

// Get and Put make it a png.EncoderBufferPool.
func (e *easel) Get() *png.EncoderBuffer       { return e.encoder }
func (e *easel) Put(buffer *png.EncoderBuffer) { e.encoder = buffer }

var easels = sync.Pool{New: func() any {
	return &easel{picture: image.NewPaletted(image.Rect(0, 0, imageWidth, imageHeight), shades)}
}}

func draw(text string) (dataURL string, err error) {
	e := easels.Get().(*easel) //nolint:forcetypeassert // The pool holds nothing else.
	defer easels.Put(e)
	clear(e.picture.Pix)
	write(e.picture, text)
	for n := range strokes {
		strike(e.picture, n%2 == 0)
	}
	e.file.Reset()
	encoder := png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: e}
	if err := encoder.Encode(&e.file, e.picture); err != nil {
		return "", err
	}
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(e.file.Bytes()), nil
}

// write gives each sign a look and a height by chance. A ripple runs through
// them all, so that a sign does not come out the same twice.
func write(picture *image.Paletted, text string) {
	var ripple [imageWidth]int
	phase, pace := 2*math.Pi*rand.Float64(), 0.09+0.05*rand.Float64()
	for x := range ripple {
		ripple[x] = int(math.Round(rippleHeight * math.Sin(phase+pace*float64(x))))
	}
	for n, sign := range text {
		looks := glyphs()[sign]
		look := looks[rand.N(len(looks))]
		left, baseline := 1+n*imageWidth/len(text), (imageHeight+look.size)/2-rand.N(maxLift+1)
		for _, dot := range look.dots {
			if x := left + int(dot.x); x >= 0 && x < imageWidth {
				picture.SetColorIndex(x, baseline+int(dot.y)+ripple[x], dot.shade)
			}
		}
	}
}

// strike draws a stroke across the text, from one side to the other.
func strike(picture *image.Paletted, rising bool) {
	const margin, third = imageWidth / 10, imageHeight / 3
	from, to := image.Pt(rand.N(margin), third+rand.N(third)), image.Pt(imageWidth-1-rand.N(margin), 2*third+rand.N(third))
	if rising {
		from.Y, to.Y = from.Y+third, to.Y-2*third
	}
	for x := from.X; x <= to.X; x++ {
		y := from.Y + (to.Y-from.Y)*(x-from.X)/(to.X-from.X)
		for spread := -strokeReach; spread <= strokeReach; spread++ {
			picture.SetColorIndex(x+spread, y, uint8(len(shades)-1))
		}
	}
}
