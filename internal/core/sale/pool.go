package sale

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
)

// MaxPools bounds the pools of an activity.
const MaxPools = MaxItems

// Pool is stock that several items share.
type Pool struct {
	ID    string `json:"id"`
	Stock int64  `json:"stock"`
}

func (p Pool) bound() Bound {
	return Bound{Name: "pool " + p.ID, Stock: p.Stock, Capacity: p.Stock, Firm: p.Stock}
}

// Pool returns the pool with that id.
func (h *Header) Pool(id string) (Pool, bool) {
	n := slices.IndexFunc(h.Pools, func(pool Pool) bool { return pool.ID == id })
	if n < 0 {
		return Pool{}, false
	}
	return h.Pools[n], true
}

// OwnStock is the stock of one item.
type OwnStock int64

// NoOwnStock is that of an item which only its pool bounds. It is null in JSON,
// and so large that it never binds.
const NoOwnStock OwnStock = 1 << 40

// MarshalJSON writes a number, or null.
func (s OwnStock) MarshalJSON() ([]byte, error) {
	if s == NoOwnStock {
		return []byte("null"), nil
	}
	return strconv.AppendInt(nil, int64(s), 10), nil
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (s *OwnStock) UnmarshalJSON(text []byte) error {
	*s = NoOwnStock
	return json.Unmarshal(text, (*int64)(s)) // Null leaves it as it is.
}

// MostUnits is how many units of the item can be sold, if no other item sells any.
func (h *Header) MostUnits(item Item) int64 {
	return new(Stock).Add(item.ID, h.Bounds(item), Tally{}).Unsold()
}

func parsePools(documents []json.RawMessage) (pools []Pool, err error) {
	for n, document := range documents {
		var pool Pool
		o := openObject(fmt.Sprintf("pools[%d].", n), document)
		required(o, "id", &pool.ID)
		required(o, "stock", &pool.Stock)
		if err := o.close([]string{"available", "held", "sold"}); err != nil {
			return nil, err
		}
		pools = append(pools, pool)
	}
	return pools, nil
}

func (h *Header) normalizePools() error {
	if len(h.Pools) > MaxPools {
		return Invalid("pools", "must hold at most %d pools", MaxPools)
	}
	h.Pools = append([]Pool(nil), h.Pools...)
	for n, pool := range h.Pools {
		path := fmt.Sprintf("pools[%d].", n)
		if err := cmp.Or(CheckID(path+"id", pool.ID), checkRange(path+"stock", pool.Stock, 0, MaxStock)); err != nil {
			return err
		}
		if slices.ContainsFunc(h.Pools[:n], func(earlier Pool) bool { return earlier.ID == pool.ID }) {
			return Invalid(path+"id", "%q is used twice", pool.ID)
		}
	}
	return nil
}

// checkStock checks an item's own stock and its pool.
func (h *Header) checkStock(path string, item Item) error {
	_, pooled := h.Pool(item.Pool)
	switch {
	case item.Pool != "" && !pooled:
		return Invalid(path+"pool", "%q is not one of the activity's pools", item.Pool)
	case pooled && item.Overbook > 0:
		return Invalid(path+"overbook", "must be 0 for an item of a pool")
	case item.Stock == NoOwnStock:
		return require(path+"stock", pooled, "is required")
	default:
		return checkRange(path+"stock", int64(item.Stock), 0, MaxStock)
	}
}
