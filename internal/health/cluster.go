package health

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"flashsale/internal/core/sale"
)

// Fingerprint stands for a setting that must not be shown. It is long enough to
// tell two values apart, and too short to confirm a guess.
func Fingerprint(secret string) string {
	if secret == "" {
		return ""
	}
	digest := sha256.Sum256([]byte(secret))
	return fmt.Sprintf("fingerprint %x", digest[:3])
}

// OfMembers returns what servers said to the members, and then the settings in
// which members differ. Members with the same to tell share an entry.
func OfMembers(members []sale.Member) []sale.Trouble {
	troubles := []sale.Trouble{}
	eachTopic(members, func(m sale.Member) map[string]string { return m.Troubles }, func(server string, saidTo map[string][]string) {
		for _, said := range slices.Sorted(maps.Keys(saidTo)) {
			troubles = append(troubles, sale.Trouble{About: server, Members: saidTo[said], Detail: said})
		}
	})
	eachTopic(members, func(m sale.Member) map[string]string { return m.Settings }, func(flag string, setBy map[string][]string) {
		if len(setBy) == 1 {
			return
		}
		for _, value := range slices.Sorted(maps.Keys(setBy)) {
			detail := fmt.Sprintf("differs between members: %q", value)
			if value == "" {
				detail = "differs between members: not set"
			}
			troubles = append(troubles, sale.Trouble{About: flag, Members: setBy[value], Detail: detail})
		}
	})
	return troubles
}

// eachTopic visits the keys of the members' reports in order, with the members' names by value.
func eachTopic(members []sale.Member, report func(sale.Member) map[string]string, visit func(topic string, names map[string][]string)) {
	topics := map[string]map[string][]string{}
	for _, member := range members {
		for topic, value := range report(member) {
			if topics[topic] == nil {
				topics[topic] = map[string][]string{}
			}
			topics[topic][value] = append(topics[topic][value], member.Name)
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(topics)) {
		visit(topic, topics[topic])
	}
}
