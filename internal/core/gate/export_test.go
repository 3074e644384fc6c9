package gate

// WaitingSearches counts the calls of FindQueued that are not in a batch yet.
func (g *Gates) WaitingSearches() int { return g.searches.Waiting("") }
