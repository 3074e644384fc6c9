package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

// Kind says what the requests of a batch ask for. All take the way of a claim.
type Kind uint8

// The kinds. A turn is that of a shopper whom NextInLine has named.
const (
	KindClaim Kind = iota
	KindEntry
	KindWithdrawal
	KindTurn
)

var batchScripts = [...]*redis.Script{
	KindClaim:      script("rate", "batch", "wish", "claim"),
	KindEntry:      script("entry", "rate", "batch", "wish", "enter"),
	KindWithdrawal: script("entry", "batch", "withdraw"),
	KindTurn:       script("entry", "turns", "batch", "serve"),
}

// MaxBatch keeps a batch's writes well within what Lua can unpack.
const MaxBatch = 512

// replicaWait stays below the client's read timeout.
const replicaWait = 700 * time.Millisecond

// ErrTooLate says that a batch reached Redis after its deadline and took nothing.
var ErrTooLate = errors.New("the batch was past its deadline")

// Claim is one shopper's try for an item, or another kind of request of theirs.
type Claim struct {
	Kind      Kind
	ItemID    string
	ShopperID string
	Quantity  int64
	// Key is the idempotency key, which counts only under an allowance.
	Key string
	// Early says that the shopper has early access.
	Early bool
	// Price is what the shopper expects to pay for a unit, if they said.
	Price *int64
	// CaptchaNonce names the captcha that was answered, if any.
	CaptchaNonce string
	CaptchaRight bool
	// EntryID is set for a withdrawal, and Blocked may be for a turn.
	EntryID sale.EntryID
	Blocked bool
}

// Batch is the claims, all of one kind, that one script call decides.
type Batch struct {
	ActivityID string
	// Node and Sequence identify the batch, so that a replay gets the first
	// answers. A node sends a gate one batch at a time, with rising sequence.
	Node     string
	Sequence int64
	// Deadline is by Redis's clock.
	Deadline time.Time
	Claims   []Claim
	// OrderIDs has an id for each claim, rising, all from one worker.
	OrderIDs []sale.OrderID
	Limits   Limits
	// Waits says that the wins are answered only after the broker's confirm.
	Waits bool
}

// Limits are a node's settings for the claim script.
type Limits struct {
	// ClaimRate is per shopper and second, and 0 for none.
	ClaimRate    int
	MaxBacklog   int
	WaitReplicas int
}

// Verdict is the script's decision on one claim.
type Verdict byte

// The verdicts, as the script spells them.
const (
	Won               Verdict = 'w'
	AlreadyClaimed    Verdict = 'a'
	LimitReached      Verdict = 'l'
	RateLimited       Verdict = 'r'
	SoldOut           Verdict = 's'
	AllHeld           Verdict = 'h'
	BetweenReleases   Verdict = 'b'
	InsufficientStock Verdict = 'i'
	PriceChanged      Verdict = 'p'
	CaptchaFailed     Verdict = 'c'
	BadQuantity       Verdict = 'q'
	NotStarted        Verdict = 'n'
	Ended             Verdict = 'e'
	Paused            Verdict = 'z'
	UnknownItem       Verdict = 'u'
	BacklogFull       Verdict = 'f'
	Drawing           Verdict = 'd'

	// Entries and withdrawals are also Won.
	AlreadyEntered  Verdict = 'y'
	EntriesClosed   Verdict = 'x'
	InStock         Verdict = 'o'
	LineFull        Verdict = 'm'
	EnteredTooOften Verdict = 'k'
	// Served says that an entry to withdraw has had its turn, or that turns were taken.
	Served    Verdict = 'g'
	Unchanged Verdict = '-'
)

// Answer is a verdict with its particulars.
type Answer struct {
	Verdict Verdict
	// OrderID is set for Won, AlreadyClaimed and AlreadyEntered. For an entry it is the entry's id.
	OrderID sale.OrderID
	// Remaining is set for LimitReached, and Wait for RateLimited.
	Remaining int64
	Wait      time.Duration
}

// Decision is the result of a batch.
type Decision struct {
	Report
	Answers []Answer
	// Outgoing holds the wins, to be published. It is zero if there are none, or
	// if a replay finds them stored already.
	Outgoing Outgoing
	// Unreplicated says that fewer replicas than asked for have the batch.
	Unreplicated bool
}

// Claim decides a batch. After any error but ErrNotOpen and ErrTooLate the
// outcome is unknown: wins may be in the outbox, for a relay to find.
func (g *Gates) Claim(ctx context.Context, batch Batch) (Decision, error) {
	command, replicated := g.runClaim(ctx, batch)
	reply, err := command.StringSlice()
	if err != nil {
		return Decision{}, fmt.Errorf("claim on %s: %w", batch.ActivityID, err)
	}
	var head struct {
		Report
		Answers string `json:"answers"`
	}
	if err := json.Unmarshal([]byte(reply[0]), &head); err != nil {
		return Decision{}, fmt.Errorf("claim on %s: %w", batch.ActivityID, err)
	}
	if head.Answers == "" && head.State != StateOpen {
		return Decision{}, ErrNotOpen
	} else if head.Answers == "" {
		return Decision{}, ErrTooLate
	}

	decision := Decision{Report: head.Report, Answers: make([]Answer, 0, len(batch.Claims)), Unreplicated: !replicated}
	for word := range strings.SplitSeq(head.Answers, " ") {
		answer := parseAnswer(word)
		if word == string(Won) {
			answer.OrderID = batch.OrderIDs[len(decision.Answers)]
		}
		decision.Answers = append(decision.Answers, answer)
	}
	if reply[2] != "" {
		decision.Outgoing = Outgoing{CorrelationID: reply[1], Body: reply[2]}
	}
	return decision, nil
}

func parseAnswer(word string) Answer {
	answer := Answer{Verdict: Verdict(word[0])}
	switch answer.Verdict {
	case AlreadyClaimed, AlreadyEntered, Won:
		if len(word) > 1 {
			answer.OrderID, _ = sale.ParseOrderID(word[1:])
		}
	case LimitReached:
		answer.Remaining, _ = strconv.ParseInt(word[1:], 10, 64)
	case RateLimited:
		ms, _ := strconv.Atoi(word[1:])
		answer.Wait = time.Duration(ms) * time.Millisecond
	}
	return answer
}

func (g *Gates) runClaim(ctx context.Context, batch Batch) (command *redis.Cmd, replicated bool) {
	script, keys, args := batchScripts[batch.Claims[0].Kind], gateKeys(batch.ActivityID), batch.args()
	if batch.Limits.WaitReplicas == 0 {
		return script.Run(ctx, g.redis, keys, args...), true
	}
	if command, replicated = g.claimAndWait(ctx, script, keys, args, batch.Limits.WaitReplicas); command.Err() == nil {
		return command, replicated
	}
	// A plain run loads a lost script and follows a redirect. The replay after
	// it changes nothing, and waits for the replicas.
	if command = script.Run(ctx, g.redis, keys, args...); command.Err() != nil {
		return command, false
	}
	_, replicated = g.claimAndWait(ctx, script, keys, args, batch.Limits.WaitReplicas)
	return command, replicated
}

// claimAndWait sends WAIT on the script's own connection, the only one it covers.
func (g *Gates) claimAndWait(ctx context.Context, script *redis.Script, keys []string, args []any, replicas int) (*redis.Cmd, bool) {
	pipe := g.redis.Pipeline()
	if cluster, ok := g.redis.(*redis.ClusterClient); ok {
		primary, err := cluster.MasterForKey(ctx, keys[0])
		if err != nil {
			return redis.NewCmdResult(nil, err), false
		}
		pipe = primary.Pipeline()
	}
	command := script.EvalSha(ctx, pipe, keys, args...)
	wait := pipe.Do(ctx, "WAIT", replicas, replicaWait.Milliseconds())
	_, _ = pipe.Exec(ctx) // Each command carries its own error.
	reached, err := wait.Int()
	return command, err == nil && command.Err() == nil && reached >= replicas
}

func (b Batch) args() []any {
	args := make([]any, 0, 7+3*len(b.Claims))
	args = append(args, b.Node, b.Sequence, b.Deadline.UnixMilli(), message.CorrelationPrefix(b.OrderIDs[0]),
		b.Limits.MaxBacklog, b.Limits.ClaimRate, flag(b.Waits))
	text := make([]byte, 0, 48*len(b.Claims))
	for n, claim := range b.Claims {
		switch claim.Kind {
		case KindWithdrawal:
			args = append(args, message.EscapeShopper(claim.ShopperID), int64(b.OrderIDs[n]), int64(claim.EntryID))
			continue
		case KindTurn:
			args = append(args, message.EscapeShopper(claim.ShopperID), int64(b.OrderIDs[n]), flag(claim.Blocked))
			continue
		}
		holding := len(text)
		text = append(strconv.AppendInt(text, int64(b.OrderIDs[n]), 10), ' ')
		text = append(append(strconv.AppendInt(text, claim.Quantity, 10), ' '), sale.JoinKey(claim.ItemID, claim.Key)...)
		wish := len(text)
		text = claim.appendWish(text)
		args = append(args, message.EscapeShopper(claim.ShopperID), text[holding:wish], text[wish:])
	}
	return args
}

func (c Claim) appendWish(text []byte) []byte {
	text = append(append(text, c.ItemID...), ' ')
	text = append(strconv.AppendInt(text, c.Quantity, 10), ' ')
	if c.Price != nil {
		text = strconv.AppendInt(text, *c.Price, 10)
	}
	text = append(append(text, ' '), flag(c.Early)...)
	switch text = append(text, ' '); {
	case c.CaptchaRight:
		text = append(text, '+')
	case c.CaptchaNonce != "":
		text = append(text, '-')
	}
	return append(text, c.CaptchaNonce...)
}
