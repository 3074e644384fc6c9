package chaos

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/stretchr/testify/assert"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

const (
	// crowdConnections is as many as the benchmarks use.
	crowdConnections = 256
	crowdSize        = 500_000
)

// crowd has new shoppers claim the ample item through nginx, each
// connection as fast as it is answered, until ctx ends.
func (s *shop) crowd(ctx context.Context) {
	client, err := load.NewClient(s.cluster.URL, crowdConnections)
	if !assert.NoError(s.t, err) {
		return
	}
	defer client.Close()
	load.Run(ctx, load.Plan{Count: crowdSize, Workers: crowdConnections}, func(ctx context.Context, _ int) load.Outcome {
		c := claim{shopper: s.stranger(), item: ample, quantity: 1}
		reply, err := client.Do(load.Request{Method: http.MethodPost, Path: s.claimURL(ample), Token: s.token(c.shopper)})
		var body problem
		if err != nil || json.Unmarshal(reply.Body, &body) != nil {
			reply.Status = 0
		}
		if s.record(c, reply.Status, body).answer == won {
			return load.Won
		}
		if body.Code == sale.CodeWrongCode {
			s.reread(ctx, s.cluster.URL)
		}
		pause(ctx, 2*retryEvery)
		return load.Unknown
	})
}
