package export

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"maps"
	"math"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/table"
	"flashsale/internal/httpapi"
)

type source = Source[sale.Order]

func fullOrder() sale.Order {
	at := func(minute int) *time.Time { return new(time.Date(2027, 1, 15, 2, minute, 0, 0, time.UTC)) }
	return sale.Order{
		ID: 1234567890123456789, ActivityID: "winter", ItemID: "007", SKU: new("HALL/A.1"), ShopperID: "=张三", Quantity: 2, Amount: 99800, Currency: "CNY",
		Status: sale.StatusRefunded, ClaimedAt: *at(1), PayBy: at(2), PaymentID: new("pay-1"), ConfirmedAt: at(3), ClosedAt: at(4),
		ClosedBy: new(sale.ClosedByAdmin), Restocked: true, CouponCode: new("7K3M9QXW"), CouponValue: new(int64(1000)),
		CouponExpiresAt: at(5), RedeemedAt: at(6), EntryID: new(sale.EntryID(1234567890123456700)), RefundReason: new("chargeback"),
		Annotations: sale.Annotations{ActivityTitle: "Winter", ItemTitle: "Coat"},
		Coupons: []sale.OrderCoupon{
			{Code: "7K3M9QXW"},
			{Code: "8K3M9QXW", Redemption: sale.Redemption{Reference: new("cart-1"), Discount: new(int64(1000)), OrderTotal: new(int64(25905))}},
		},
	}
}

// ordersThen gives count orders with ascending ids, and then calls last for an error.
func ordersThen(count int, last func() error) source {
	return func(_ context.Context, visit func(*sale.Order) error) error {
		for order := fullOrder(); count > 0; count, order.ID = count-1, order.ID+1 {
			if err := visit(&order); err != nil {
				return err
			}
		}
		return last()
	}
}

func succeed() error { return nil }

func request(t *testing.T, format string, orders source) *http.Response {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	app := httpapi.NewApp(httpapi.Options{Log: log, WriteTimeout: Timeout})
	app.Get("/", func(c *fiber.Ctx) error {
		file, err := Start(format, log, orders)
		if err != nil {
			return err
		}
		return httpapi.Download(c, file.Name, file.ContentType, file.Body)
	})
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	stopped := make(chan error)
	go func() { stopped <- httpapi.Serve(t.Context(), app, listener) }()
	t.Cleanup(func() { assert.NoError(t, <-stopped) })
	get, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+listener.Addr().String(), nil)
	require.NoError(t, err)
	get.Close = true
	reply, err := http.DefaultClient.Do(get)
	require.NoError(t, err)
	return reply
}

func download(t *testing.T, format string, orders source) (status int, body []byte, err error) {
	t.Helper()
	reply := request(t, format, orders)
	defer func() { _ = reply.Body.Close() }()
	assert.Equal(t, "no-store", reply.Header.Get("Cache-Control"))
	body, err = io.ReadAll(reply.Body)
	return reply.StatusCode, body, err
}

func TestJSONLIsExactAndTheTablesHaveItsFields(t *testing.T) {
	_, body, err := download(t, "", ordersThen(1, succeed))
	require.NoError(t, err)
	var order sale.Order
	require.NoError(t, json.Unmarshal(body, &order))
	assert.Equal(t, fullOrder(), order)
	var fields map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(body, &fields))
	delete(fields, "coupon_terms") // No cell holds an object or a list.
	delete(fields, "coupons")
	for name, cell := range map[string]string{
		"amount_major": "998.00", "coupon_value_major": "10.00", "reference": "cart-1", "coupon_codes": "7K3M9QXW, 8K3M9QXW",
		"units_sold": "0", "revenue_major": "0.00", "refunded_amount_major": "998.00", "coupons_issued": "2", "coupons_redeemed": "1",
		"discount_given_major": "10.00", "redeemed_order_total_major": "259.05", "rehearsal": "false",
	} {
		fields[name] = []byte(cell)
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(fields)), header)

	_, body, err = download(t, "csv", ordersThen(1, succeed))
	require.NoError(t, err)
	rows, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff")))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 2)
	for column, name := range rows[0] {
		want := strings.Trim(string(fields[name]), `"`)
		if name == "id" || name == "entry_id" || name == "item_id" || name == "shopper_id" {
			want = "'" + want
		}
		assert.Equal(t, want, rows[1][column], name)
	}
}

func TestXLSX(t *testing.T) {
	_, body, err := download(t, "xlsx", ordersThen(2, succeed))
	require.NoError(t, err)
	book, err := excelize.OpenReader(bytes.NewReader(body))
	require.NoError(t, err)
	rows, err := book.GetRows("Orders")
	require.NoError(t, err)
	require.Len(t, rows, 3)
	assert.Equal(t, header, rows[0])
	assert.Equal(t, []string{"1234567890123456790", "winter", "007", "=张三", "2", "99800"}, rows[2][:6])
	assert.Equal(t, "259.05", rows[2][slices.Index(header, "redeemed_order_total_major")])
	amounts := table.ColumnName(slices.Index(header, "amount_major"))
	require.NoError(t, book.SetCellFormula("Orders", "A9", "SUM("+amounts+"2:"+amounts+"3)"))
	sum, err := book.CalcCellValue("Orders", "A9")
	require.NoError(t, err)
	assert.Equal(t, "1996", sum)
}

func TestNoOrdersIsAnEmptyFile(t *testing.T) {
	for format, want := range map[string]string{"jsonl": "", "csv": "\ufeff" + strings.Join(header, ",") + "\n"} {
		status, body, err := download(t, format, ordersThen(0, succeed))
		require.NoError(t, err)
		assert.Equal(t, http.StatusOK, status)
		assert.Equal(t, want, string(body))
	}
}

func TestAnEarlyFailureIsAnswered(t *testing.T) {
	for format, want := range map[string]int{"pdf": 400, "jsonl": 503, "csv": 503, "xlsx": 503} {
		status, _, err := download(t, format, ordersThen(1, func() error { return io.EOF }))
		require.NoError(t, err)
		assert.Equal(t, want, status, format)
	}
}

func TestALateFailureAbortsTheTransfer(t *testing.T) {
	for format, fail := range map[string]func() error{
		"jsonl": func() error { return io.EOF },
		"csv":   func() error { panic("bug") },
		"xlsx":  func() error { return errors.New("connection lost") },
	} {
		status, _, err := download(t, format, ordersThen(3000, fail))
		assert.Equal(t, http.StatusOK, status, format)
		assert.ErrorIs(t, err, io.ErrUnexpectedEOF, format)
	}
}

func TestAnEndlessExportStreamsUntilTheClientLeaves(t *testing.T) {
	for format := range contentTypes {
		started := make(chan context.Context, 1)
		reply := request(t, format, func(ctx context.Context, visit func(*sale.Order) error) error {
			started <- ctx
			return ordersThen(math.MaxInt, succeed)(ctx, visit)
		})
		_, err := io.CopyN(io.Discard, reply.Body, bufferBytes)
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		ctx := <-started
		assert.Eventually(t, func() bool { return ctx.Err() != nil }, time.Minute, 10*time.Millisecond, format)
	}
}

func TestPagesFollowEachOtherUntilAShortOne(t *testing.T) {
	for _, count := range []int{0, pageSize, 2*pageSize + 1} {
		numbers := Paged(func(_ context.Context, after, limit int) (page []int, _ error) {
			for n := after + 1; n <= min(after+limit, count); n++ {
				page = append(page, n)
			}
			return page, nil
		})
		seen := 0
		require.NoError(t, numbers(t.Context(), func(n *int) error {
			seen++
			require.Equal(t, seen, *n)
			return nil
		}))
		assert.Equal(t, count, seen)
	}
}

func BenchmarkOrder(b *testing.B) {
	orders := layout[sale.Order]{"Orders", header, writeRow}
	for format := range contentTypes {
		b.Run(format, func(b *testing.B) {
			b.ReportAllocs()
			require.NoError(b, orders.produce(b.Context(), io.Discard, format, ordersThen(b.N, succeed)))
		})
	}
}
