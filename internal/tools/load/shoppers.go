package load

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
)

// Shoppers are new shoppers whose tokens are signed ahead of a run, so that
// signing does not compete with the servers for the processor.
type Shoppers struct {
	first  uint64
	width  int
	tokens []byte
}

// NewShoppers makes count shoppers. Their ids are equally long, and sign must
// return equally long tokens for them.
func NewShoppers(count int, sign func(shopperID string) string) Shoppers {
	s := Shoppers{first: rand.Uint64()}
	s.width = len(sign(s.ID(0)))
	s.tokens = make([]byte, count*s.width)
	var signers sync.WaitGroup
	stride := runtime.GOMAXPROCS(0)
	for start := range stride {
		signers.Go(func() {
			for n := start; n < count; n += stride {
				copy(s.tokens[n*s.width:], sign(s.ID(n)))
			}
		})
	}
	signers.Wait()
	return s
}

// ID returns the n-th shopper's id. Multiplying by an odd number keeps the ids
// distinct and scatters them, as real ones are: ids in order would flatter
// the ledger's indexes.
func (s Shoppers) ID(n int) string {
	return fmt.Sprintf("bench:%016x", (s.first+uint64(n))*0x9e3779b97f4a7c15)
}

// Token returns the n-th shopper's token.
func (s Shoppers) Token(n int) string { return string(s.tokens[n*s.width : (n+1)*s.width]) }

// Packed returns all tokens end to end, and the length of each.
func (s Shoppers) Packed() (tokens []byte, width int) { return s.tokens, s.width }
