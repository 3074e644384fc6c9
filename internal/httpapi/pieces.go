package httpapi

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/gofiber/fiber/v2"
)

const (
	// minGzipBytes spares replies that fit in a packet or two.
	minGzipBytes = 2 << 10
	// minDeflatedBytes spares the pieces that are made for one reply. Readying a compressor costs more than the rest of it.
	minDeflatedBytes = 256
	// maxCopiedBytes is the size of a connection's write buffer. Up to there, copying costs less than streaming.
	maxCopiedBytes = 4 << 10
)

// Piece is a stretch of JSON that many replies share. It is compressed and hashed at most once.
type Piece struct {
	Text []byte

	compress, hash sync.Once
	blocks         []byte
	sum            [sha256.Size]byte
}

// NewPiece takes over the text, which must never change.
func NewPiece(text []byte) *Piece { return &Piece{Text: text} }

func (p *Piece) deflated() []byte {
	p.compress.Do(func() { p.blocks = deflate(p.Text) })
	return p.blocks
}

func (p *Piece) digest() []byte {
	p.hash.Do(func() { p.sum = sha256.Sum256(p.Text) })
	return p.sum[:]
}

// Unchanged sets a weak ETag over the version and the pieces, which is the same on
// every node, and reports whether the client has that one.
func Unchanged(c *fiber.Ctx, version string, pieces []*Piece) bool {
	hashed := []byte(version)
	for _, piece := range pieces {
		hashed = append(hashed, piece.digest()...)
	}
	sum := sha256.Sum256(hashed)
	tag := `"` + hex.EncodeToString(sum[:16]) + `"`
	c.Set(fiber.HeaderETag, "W/"+tag)
	varyByEncoding(c)
	return strings.Contains(c.Get(fiber.HeaderIfNoneMatch), tag)
}

var acceptEncoding = []byte(fiber.HeaderAcceptEncoding)

// varyByEncoding spares the usual reply, which varies by nothing else, the merging of lists.
func varyByEncoding(c *fiber.Ctx) {
	if reply := &c.Response().Header; len(reply.PeekBytes(vary)) == 0 {
		reply.SetCanonical(vary, acceptEncoding)
	} else {
		c.Vary(fiber.HeaderAcceptEncoding)
	}
}

var compressors = sync.Pool{New: func() any {
	compressor, _ := flate.NewWriter(nil, flate.BestSpeed) // The level is valid.
	return compressor
}}

// deflate returns blocks that refer to nothing before them and leave the stream
// open, so that such results can be joined in any order.
func deflate(text []byte) []byte {
	if size := len(text); size < minDeflatedBytes {
		return slices.Concat([]byte{0, byte(size), 0, ^byte(size), 0xff}, text) // A stored block of RFC 1951.
	}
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

// SendPieces makes the pieces the body, as gzip if the client takes that. A large reply
// copies none of them, so a slow reader costs little memory. Compressing
// middleware would keep a copy or a compressor for each reader.
func SendPieces(c *fiber.Ctx, pieces []*Piece) error {
	parts := make([][]byte, 0, 8)
	for _, piece := range pieces {
		parts = append(parts, piece.Text)
	}
	reply, size := c.Response(), sizeOf(parts)
	reply.Header.SetContentType(fiber.MIMEApplicationJSON)
	varyByEncoding(c)
	if size >= minGzipBytes && c.Get(fiber.HeaderAcceptEncoding) != "" && c.AcceptsEncodings("gzip") != "" {
		reply.Header.SetContentEncoding("gzip")
		parts = append(parts[:0], gzipHeader)
		var checksum uint32
		for _, piece := range pieces {
			parts, checksum = append(parts, piece.deflated()), crc32.Update(checksum, crc32.IEEETable, piece.Text)
		}
		parts = append(parts, finalBlock, binary.LittleEndian.AppendUint64(nil, uint64(size)<<32|uint64(checksum)))
		size = sizeOf(parts)
	}
	if size > maxCopiedBytes {
		reply.SetBodyStream(new(append(net.Buffers{}, parts...)), size)
		return nil
	}
	for _, part := range parts {
		reply.AppendBody(part)
	}
	return nil
}

func sizeOf(parts [][]byte) (size int) {
	for _, part := range parts {
		size += len(part)
	}
	return size
}
