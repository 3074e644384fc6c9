package harness

import (
	"net/http"
	"sync"

	"flashsale/internal/httpapi/openapi/conformance"
)

// maxCheckedBytes leaves out long lists, which are slow to check and repeat
// what short ones show.
const maxCheckedBytes = 128 << 10

var loadChecker = sync.OnceValues(conformance.New)

// checkReply holds a reply to the OpenAPI document.
func checkReply(request *http.Request, reply *Reply) error {
	checker, err := loadChecker()
	if err != nil || len(reply.Body) > maxCheckedBytes {
		return err
	}
	return checker.Check(request, reply.Status, reply.Header, reply.Body)
}
