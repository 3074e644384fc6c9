package sale

// Erasure counts what held a shopper's id, and no longer does.
type Erasure struct {
	Orders      int64 `json:"orders"`
	Entries     int64 `json:"entries"`
	Accounts    int64 `json:"accounts"`
	DeadLetters int64 `json:"dead_letters"`
	LogLines    int64 `json:"log_lines"`
	// Blocked says that a block still holds the id, as it could not work otherwise.
	Blocked bool `json:"blocked"`
}

// ErasureRequest names the shopper to erase.
type ErasureRequest struct {
	ShopperID string `json:"shopper_id"`
}

// Check refuses an id that no shopper can have.
func (r ErasureRequest) Check() error {
	if !ValidShopperID(r.ShopperID) {
		return Invalid("shopper_id", "must be 1 to %d bytes of UTF-8", MaxShopperIDBytes)
	}
	return nil
}

// StillTakesPart refuses an erasure that would reset the shopper's limit in an activity.
func StillTakesPart(activityID string) error {
	return Errorf(CodeConflict, "the shopper has an order or an entry in activity %s; erase them once that is archived", activityID)
}
