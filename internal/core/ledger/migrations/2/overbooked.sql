-- The expirer looks for overbooked items several times a second, among the few that have holds.
ALTER TABLE items ADD KEY by_held (held);
