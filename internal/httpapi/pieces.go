package httpapi

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"net"
	"strings"
	"sync"

	"github.com/gofiber/fiber/v2"
)

// minGzipBytes spares replies that fit in a packet or two.
const minGzipBytes = 2 << 10

// Piece is a stretch of JSON that many replies share. It is compressed and hashed at most once.
type Piece struct {
	Text     []byte
	deflated func() []byte
	digest   func() [sha256.Size]byte
}

// NewPiece takes over the text, which must never change.
func NewPiece(text []byte) *Piece {
	return &Piece{
		Text:     text,
		deflated: sync.OnceValue(func() []byte { return deflate(text) }),
		digest:   sync.OnceValue(func() [sha256.Size]byte { return sha256.Sum256(text) }),
	}
}

// Unchanged sets a weak ETag over the version and the pieces, which is the same on
// every node, and reports whether the client has that one.
func Unchanged(c *fiber.Ctx, version string, pieces []*Piece) bool {
	hashed := []byte(version)
	for _, piece := range pieces {
		digest := piece.digest()
		hashed = append(hashed, digest[:]...)
	}
	sum := sha256.Sum256(hashed)
	tag := `"` + hex.EncodeToString(sum[:16]) + `"`
	c.Set(fiber.HeaderETag, "W/"+tag)
	c.Vary(fiber.HeaderAcceptEncoding)
	return strings.Contains(c.Get(fiber.HeaderIfNoneMatch), tag)
}

var compressors = sync.Pool{New: func() any {
	compressor, _ := flate.NewWriter(nil, flate.BestSpeed) // The level is valid.
	return compressor
}}

// deflate returns blocks that refer to nothing before them and leave the stream
// open, so that such results can be joined in any order.
func deflate(text []byte) []byte {
	compressor := compressors.Get().(*flate.Writer)
	defer compressors.Put(compressor)
	var blocks bytes.Buffer
	compressor.Reset(&blocks)
	_, _ = compressor.Write(text) // A buffer takes everything.
	_ = compressor.Flush()
	return blocks.Bytes()
}

// The frame of a gzip file (RFC 1952), around blocks that leave their stream open.
var (
	gzipHeader = []byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff}
	finalBlock = []byte{1, 0, 0, 0xff, 0xff}
)

// SendPieces makes the pieces the body, as gzip if the client takes that. It copies
// none of them, so a slow reader of a large reply costs little memory. Compressing
// middleware would keep a copy or a compressor for each reader.
func SendPieces(c *fiber.Ctx, pieces []*Piece) error {
	body, size := make(net.Buffers, 0, len(pieces)+3), 0
	for _, piece := range pieces {
		body, size = append(body, piece.Text), size+len(piece.Text)
	}
	c.Response().Header.SetContentType(fiber.MIMEApplicationJSON)
	c.Vary(fiber.HeaderAcceptEncoding)
	if size >= minGzipBytes && c.Get(fiber.HeaderAcceptEncoding) != "" && c.AcceptsEncodings("gzip") != "" {
		c.Set(fiber.HeaderContentEncoding, "gzip")
		body = append(body[:0], gzipHeader)
		var checksum uint32
		for _, piece := range pieces {
			body, checksum = append(body, piece.deflated()), crc32.Update(checksum, crc32.IEEETable, piece.Text)
		}
		body = append(body, finalBlock, binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, checksum), uint32(size)))
		size = 0
		for _, part := range body {
			size += len(part)
		}
	}
	c.Response().SetBodyStream(&body, size)
	return nil
}
