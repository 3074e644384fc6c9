openapi: 3.0.3
info:
  title: flashsale
  version: "1"
  description: |
    Flash sales and coupon drops that never oversell and never lose a win.

    Every id is a string. Money is an integer in the currency's minor unit. Times are RFC 3339, with an offset on
    the way in and UTC on the way out. Errors are RFC 9457 problem documents with a stable `code`.
    Ignore fields that you do not know. The sets of `code`, `state`, `status`, `reason` and event types may grow.
    A route that is switched off answers 404.

    Under `/admin/v1`, a near miss of a parameter's or a field's name is 400, as is one given twice with different values.
    Any other that is unknown, or an empty parameter, is named in the reply's `Flashsale-Ignored` header; with
    `?strict=true` it is 400. The filters `activity` and `shopper` may be spelt `activity_id` and `shopper_id`.

    `x-roles` names the roles that may call an admin route, and the services enforce it from here. Any other key gets 403
    `forbidden`. For a `viewer` or an `editor`, an order's `coupon_code` is null and each `code` of its `coupons` is empty.
servers:
  - url: /
tags:
  - {name: racing, description: Shoppers read activities and claim items.}
  - {name: orders, description: A shopper's own orders.}
  - {name: draws, description: Anyone checks a draw. The sums are in docs/draws.md.}
  - {name: accounts, description: "Built-in accounts, with `--accounts` or `--demo`."}
  - {name: payments, description: The shop's payment notices and the refunds that it owes.}
  - {name: catalog, description: Admins define and steer activities.}
  - {name: ledger, description: Admins read and end orders.}
  - {name: checkout, description: "Coupons, single orders and events, for the admin token or the checkout token."}
  - {name: staff, description: "Keys, the log of changes, and erasure."}
  - {name: operations, description: The health of the system.}

paths:
  /api/v1/activities:
    get:
      operationId: listActivities
      tags: [racing]
      summary: List the activities that shoppers may see
      security: []
      parameters:
        - &cursor {$ref: "#/components/parameters/Cursor"}
        - &limit {$ref: "#/components/parameters/Limit"}
        - &direction {$ref: "#/components/parameters/Direction"}
        - {name: items, in: query, description: Give only so many of each activity's items., schema: {type: integer, minimum: 0}}
        - {name: If-None-Match, in: header, description: The `ETag` of an earlier reply., schema: {type: string}}
      responses:
        "200":
          description: One page, up to 1 s old.
          headers:
            ETag: {description: "With `items`, it does not cover `server_time`.", schema: {type: string}}
          content: {application/json: {schema: {$ref: "#/components/schemas/ShopActivityPage"}}}
        "304": {description: The page is as it was.}
        default: &problem {$ref: "#/components/responses/Problem"}
  /api/v1/activities/{id}:
    parameters: &activityID
      - &activityParameter {$ref: "#/components/parameters/ActivityID"}
    get:
      operationId: getActivity
      tags: [racing]
      summary: Read an activity, with claim URLs from its start on
      security: []
      responses:
        "200":
          description: The activity, up to 1 s old.
          content: {application/json: {schema: {$ref: "#/components/schemas/ShopActivity"}}}
        "404": &notFound {$ref: "#/components/responses/NotFound"}
        default: *problem
  /api/v1/activities/{id}/items/{item}/claims/{code}:
    parameters:
      - *activityParameter
      - {name: item, in: path, required: true, schema: {$ref: "#/components/schemas/ItemID"}}
      - {name: code, in: path, required: true, description: The item's `claim_code`., schema: {type: string}}
    post:
      operationId: claim
      tags: [racing]
      summary: Claim units of an item
      description: |
        Post to the item's `claim_url`. Any 4xx took no stock. After a 5xx or no answer the outcome is unknown:
        claiming again is safe, but only 202 and `already_claimed` settle it. The rate limit counts the claims that reach
        Redis, so not those refused for their token, code, body or window, or as sold out.
      security: &shopper [{shopperToken: []}, {shopperCookie: []}]
      parameters:
        - name: Idempotency-Key
          in: header
          description: |
            1 to 64 visible ASCII characters. Where a `max_per_shopper` applies, a shopper may have one live order per
            item and key, and no key is a key too. Elsewhere it is ignored.
          schema: {type: string}
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Claim"}}}
      responses:
        "202":
          description: Won. The order will be stored under this id.
          content: {application/json: {schema: {$ref: "#/components/schemas/Win"}}}
        "400": &invalid {$ref: "#/components/responses/Invalid"}
        "401": &unauthorized {$ref: "#/components/responses/Unauthorized"}
        "403":
          description: "`not_eligible` (with `reason`), `wrong_code` or `captcha_failed`."
          content: &problemContent
            application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
        "404": *notFound
        "409":
          description: |
            `sold_out` (with `state`), `insufficient_stock`, `already_claimed` (with `order_id`), `price_changed`,
            `limit_reached` (with `remaining`), `not_started`, `ended` or `paused`.
          content: *problemContent
        "429": &rateLimited {$ref: "#/components/responses/RateLimited"}
        "503": &unavailable {$ref: "#/components/responses/Unavailable"}
        default: *problem
  /api/v1/activities/{id}/claims:
    parameters: *activityID
    get:
      operationId: listClaims
      tags: [racing]
      summary: List the caller's live claims
      description: The authority on a claim whose answer was lost. It is final 5 s after a node took the request.
      security: *shopper
      parameters: &paging [*cursor, *limit, *direction]
      responses:
        "200":
          description: The live claims.
          content: {application/json: {schema: {$ref: "#/components/schemas/LiveClaimPage"}}}
        "401": *unauthorized
        "404": *notFound
        "503": *unavailable
        default: *problem
  /api/v1/activities/{id}/items/{item}/entries:
    parameters: [*activityParameter, {name: item, in: path, required: true, schema: {$ref: "#/components/schemas/ItemID"}}]
    post:
      operationId: enter
      tags: [racing]
      summary: Enter an item's draw, or join its waiting list
      description: Post to the item's `entry_url`, for at most 100 units. Entering again is safe.
      security: *shopper
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Claim"}}}
      responses:
        "202":
          description: Entered. The entry will be stored under this id.
          content: {application/json: {schema: {$ref: "#/components/schemas/Entered"}}}
        "400": *invalid
        "401": *unauthorized
        "403": {description: "`not_eligible` (with `reason`) or `captcha_failed`.", content: *problemContent}
        "404": *notFound
        "409":
          description: |
            `already_entered` (with `entry_id`), `entries_closed`, `in_stock`, `already_claimed`, `limit_reached`,
            `price_changed`, `not_started`, `ended` or `paused`.
          content: *problemContent
        "429": *rateLimited
        "503": *unavailable
        default: *problem
  /api/v1/activities/{id}/entries:
    parameters: *activityID
    get:
      operationId: listOwnEntries
      tags: [racing]
      summary: List the caller's entries, from their 202 on
      security: *shopper
      parameters: *paging
      responses:
        "200":
          description: The entries.
          content: {application/json: {schema: {$ref: "#/components/schemas/ShopEntryPage"}}}
        "401": *unauthorized
        "404": *notFound
        "503": *unavailable
        default: *problem
  /api/v1/activities/{id}/entries/{entry_id}/withdraw:
    parameters: [*activityParameter, {name: entry_id, in: path, required: true, schema: {type: string}}]
    post:
      operationId: withdraw
      tags: [racing]
      summary: Leave a line
      description: Repeating it is safe. Entering again before the draw's start revives the same `entry_id`.
      security: *shopper
      responses:
        "200":
          description: The entry.
          content: {application/json: {schema: {$ref: "#/components/schemas/ShopEntry"}}}
        "401": *unauthorized
        "404": *notFound
        "409": {description: "`conflict`: it has won or was skipped. `ended`: the sale is over.", content: *problemContent}
        "503": *unavailable
        default: *problem
  /api/v1/activities/{id}/eligibility:
    parameters: *activityID
    get:
      operationId: getEligibility
      tags: [racing]
      summary: Learn what the caller may claim, and how much more
      security: *shopper
      responses:
        "200":
          description: What blocks, audiences and allowances leave the caller, whatever the stock.
          content: {application/json: {schema: {$ref: "#/components/schemas/Eligibility"}}}
        "401": *unauthorized
        "404": *notFound
        "503": *unavailable
        default: *problem
  /api/v1/activities/{id}/captchas:
    parameters: *activityID
    post:
      operationId: createCaptcha
      tags: [racing]
      summary: Get a captcha for the next claim
      description: It belongs to one shopper and activity, lasts 60 s and is spent by any answer.
      security: *shopper
      responses:
        "200":
          description: The captcha.
          content: {application/json: {schema: {$ref: "#/components/schemas/Captcha"}}}
        "401": *unauthorized
        "404": *notFound
        "429": *rateLimited
        default: *problem

  /api/v1/orders:
    get:
      operationId: listOwnOrders
      tags: [orders]
      summary: List the caller's stored orders
      security: *shopper
      parameters: *paging
      responses:
        "200": &orderPage
          description: One page of orders.
          content: {application/json: {schema: {$ref: "#/components/schemas/OrderPage"}}}
        "401": *unauthorized
        default: *problem
  /api/v1/orders/{id}:
    parameters: &orderID
      - {$ref: "#/components/parameters/OrderID"}
    get:
      operationId: getOwnOrder
      tags: [orders]
      summary: Read one of the caller's orders, queued ones too
      security: *shopper
      responses:
        "200": &order
          description: The order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
        "401": *unauthorized
        "404": *notFound
        "503": *unavailable
        default: *problem
  /api/v1/orders/{id}/cancel:
    parameters: *orderID
    post:
      operationId: cancelOwnOrder
      tags: [orders]
      summary: Cancel an unpaid order and return its units
      security: *shopper
      responses: &cancelResponses
        "200": *order
        "401": *unauthorized
        "404": *notFound
        "409":
          description: "`order_queued`: try again shortly. `conflict`: the order is neither unpaid nor cancelled."
          content: *problemContent
        default: *problem
  /api/v1/orders/{id}/pay:
    parameters: *orderID
    post:
      operationId: payWithoutMoney
      tags: [orders]
      summary: Pay without money (only with `--demo`)
      security: *shopper
      responses:
        "200": *order
        "401": *unauthorized
        "404": *notFound
        "409":
          description: The order is queued or has ended.
          content: *problemContent
        default: *problem

  /api/v1/draws/{id}:
    parameters: *activityID
    get:
      operationId: getDraw
      tags: [draws]
      summary: Read the record of an activity's draw, also after archiving
      security: []
      responses:
        "200":
          description: The record. Admins see no more.
          content: {application/json: {schema: {$ref: "#/components/schemas/DrawRecord"}}}
        "404": *notFound
        default: *problem
  /api/v1/draws/{id}/entries:
    parameters: *activityID
    get:
      operationId: getDrawEntries
      tags: [draws]
      summary: Download the sealed list
      description: "`ENTRY_ID,ITEM_ID,QUANTITY` by ascending id. The text never changes."
      security: []
      responses: &drawListResponses
        "200":
          description: A line for each entry. A failure aborts the transfer.
          content: {text/plain: {schema: {type: string}}}
        "404": *notFound
        "409":
          description: "`conflict`: the draw has not come that far."
          content: *problemContent
        "503": *unavailable
        default: *problem
  /api/v1/draws/{id}/results:
    parameters: *activityID
    get:
      operationId: getDrawResults
      tags: [draws]
      summary: Download what has become of the drawn entries
      description: "`ENTRY_ID,STATUS,REASON` in the drawn order. Only `skipped` has a reason."
      security: []
      responses: *drawListResponses

  /api/v1/shop:
    get:
      operationId: getShop
      tags: [accounts]
      summary: Learn which optional features are on
      security: []
      responses:
        "200":
          description: The features.
          content: {application/json: {schema: {$ref: "#/components/schemas/Shop"}}}
        default: *problem
  /api/v1/me:
    get:
      operationId: getMe
      tags: [accounts]
      summary: Learn whose token or cookie this is
      security: *shopper
      responses:
        "200":
          description: The caller.
          content: {application/json: {schema: {$ref: "#/components/schemas/Me"}}}
        "401": *unauthorized
        default: *problem
  /api/v1/accounts:
    post:
      operationId: signUp
      tags: [accounts]
      summary: Create an account and log in
      security: []
      requestBody: &credentials
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Credentials"}}}
      responses:
        "200": &session
          description: The token, which is also set as a cookie.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}
        "400": *invalid
        "409":
          description: "`conflict`: the name is taken."
          content: *problemContent
        "429": *rateLimited
        default: *problem
  /api/v1/login:
    post:
      operationId: logIn
      tags: [accounts]
      summary: Log in
      security: []
      requestBody: *credentials
      responses:
        "200": *session
        "401": *unauthorized
        "429": *rateLimited
        default: *problem
  /api/v1/logout:
    post:
      operationId: logOut
      tags: [accounts]
      summary: Clear the login cookie
      security: []
      responses:
        "200":
          description: The cookie is cleared.
          content: {application/json: {schema: {type: object}}}
        default: *problem

  /api/v1/payments:
    post:
      operationId: notifyPayment
      tags: [payments]
      summary: Report a payment
      description: Signed as Standard Webhooks says, with `--payment-secret`. Repeating a notice is safe.
      security: [{paymentSignature: []}]
      parameters:
        - {name: webhook-id, in: header, required: true, schema: {type: string}}
        - name: webhook-timestamp
          in: header
          required: true
          description: Unix seconds, at most 5 minutes off.
          schema: {type: string}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Notice"}}}
      responses:
        "200": &payment
          description: The payment and its outcome.
          content: {application/json: {schema: {$ref: "#/components/schemas/Payment"}}}
        "400": *invalid
        "401": *unauthorized
        "409":
          description: "`conflict`: this `payment_id` has succeeded for another order, which `order_id` names."
          content: *problemContent
        "503": *unavailable
        default: *problem
  /admin/v1/payments:
    get:
      operationId: listPayments
      x-roles: [viewer, editor, support, owner]
      tags: [payments]
      summary: List successful payments
      parameters:
        - &activityFilter {$ref: "#/components/parameters/ActivityFilter"}
        - *cursor
        - *limit
        - *direction
      responses: &paymentPageResponses
        "200":
          description: One page of payments.
          content: {application/json: {schema: {$ref: "#/components/schemas/PaymentPage"}}}
        "401": *unauthorized
        default: *problem
  /admin/v1/refunds-due:
    get:
      operationId: listRefundsDue
      x-roles: [viewer, editor, support, owner]
      tags: [payments]
      summary: List payments that the shop must pay back
      parameters:
        - *activityFilter
        - {name: settled, in: query, schema: {type: boolean}}
        - *cursor
        - *limit
        - *direction
      responses: *paymentPageResponses
  /admin/v1/refunds-due/settle:
    post:
      operationId: settleRefundDueByBody
      x-roles: [support, owner]
      tags: [payments]
      summary: Record that a payment was paid back, whatever its id
      description: Also for an id that clients and proxies would resolve in a path, such as `..`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [payment_id], properties: {payment_id: {type: string}}}
      responses:
        "200": *payment
        "400": *invalid
        "401": *unauthorized
        "404": *notFound
        default: *problem
  /admin/v1/refunds-due/{payment_id}/settle:
    parameters:
      - {name: payment_id, in: path, required: true, schema: {type: string}}
    post:
      operationId: settleRefundDue
      x-roles: [support, owner]
      tags: [payments]
      summary: Record that a payment was paid back
      responses:
        "200": *payment
        "401": *unauthorized
        "404": *notFound
        default: *problem

  /admin/v1/activities:
    get:
      operationId: adminListActivities
      x-roles: [viewer, editor, support, owner]
      tags: [catalog]
      summary: List activities with their counts
      parameters: *paging
      responses:
        "200":
          description: One page of activities.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminActivityPage"}}}
        "401": *unauthorized
        default: *problem
  /admin/v1/activities/{id}:
    parameters: *activityID
    get:
      operationId: adminGetActivity
      x-roles: [viewer, editor, support, owner]
      tags: [catalog]
      summary: Read an activity with its counts
      responses:
        "200": &adminActivity
          description: The activity.
          headers:
            ETag: {description: "Covers the definition, not the counts.", schema: {type: string}}
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminActivity"}}}
        "401": *unauthorized
        "404": *notFound
        default: *problem
    put:
      operationId: putActivity
      x-roles: [editor, owner]
      tags: [catalog]
      summary: Create or replace an activity
      description: Unknown fields are refused, but what GET returned can be sent back. It never undoes a pause or an end.
      parameters:
        - {name: If-Match, in: header, description: The `ETag` that the edit is based on., schema: {type: string}}
        - {name: If-None-Match, in: header, description: "`*` creates only.", schema: {type: string}}
        - &dryRun {name: dry_run, in: query, description: "Answer as if it were applied, and change nothing.", schema: {type: boolean}}
        - &strictApply {name: strict, in: query, description: Refuse what would be warned of., schema: {type: boolean}}
      requestBody:
        required: true
        x-refuses-unknown-fields: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Definition"}}}
      responses:
        "200": &putResult
          <<: *adminActivity
          description: "Replaced, or a dry run."
          content: {application/json: {schema: {$ref: "#/components/schemas/PutResult"}}}
        "201": {<<: *putResult, description: Created.}
        "400": *invalid
        "401": *unauthorized
        "409":
          description: "`stock_below_taken`, or `conflict`: the edit would break orders, or the activity is polled."
          content: *problemContent
        "412":
          description: "`precondition_failed`: the `ETag` is stale, or the activity exists."
          content: *problemContent
        default: *problem
    delete:
      operationId: deleteActivity
      x-roles: [editor, owner]
      tags: [catalog]
      summary: Delete an activity that has no orders, or a rehearsal with its orders
      description: A rehearsal with very many orders is gone at once, but the answer is 503 until they are too.
      responses:
        "200":
          description: Deleted.
          content: {application/json: {schema: {$ref: "#/components/schemas/Deletion"}}}
        "401": *unauthorized
        "404": *notFound
        "409":
          description: "`conflict`: it has orders."
          content: *problemContent
        default: *problem
  /admin/v1/activities/{id}/copy:
    parameters: *activityID
    post:
      operationId: copyActivity
      x-roles: [editor, owner]
      tags: [catalog]
      summary: Copy an activity to a new id and start
      description: Every time of the definition moves as far as the start. The copy is pushed, and has no orders, pause or end.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id, starts_at]
              properties:
                id: {$ref: "#/components/schemas/ID"}
                starts_at: {type: string, format: date-time}
                rehearsal: {type: boolean, description: "If left out, as the original."}
      responses:
        "201": {<<: *putResult, description: The copy.}
        "400": *invalid
        "401": *unauthorized
        "404": *notFound
        "409":
          description: "`conflict`: the id is taken."
          content: *problemContent
        default: *problem
  /admin/v1/activities/{id}/demand:
    parameters: *activityID
    get:
      operationId: getDemand
      x-roles: [viewer, editor, support, owner]
      tags: [catalog]
      summary: See how many came, and what they were told
      description: It covers all nodes, lags by at most 5 s, and outlives restarts and archiving.
      responses:
        "200":
          description: The demand.
          content: {application/json: {schema: {$ref: "#/components/schemas/Demand"}}}
        "401": *unauthorized
        "404": *notFound
        default: *problem
  /admin/v1/activities/{id}/pause:
    parameters: *activityID
    post:
      operationId: pauseActivity
      x-roles: [editor, owner]
      tags: [catalog]
      summary: Pause an activity, or one item
      parameters: &oneItem
        - {name: item, in: query, description: Only this item., schema: {$ref: "#/components/schemas/ItemID"}}
      responses: &controlResponses
        "200": *adminActivity
        "401": *unauthorized
        "404": *notFound
        default: *problem
  /admin/v1/activities/{id}/resume:
    parameters: *activityID
    post:
      operationId: resumeActivity
      x-roles: [editor, owner]
      tags: [catalog]
      summary: Resume an activity, or one item
      parameters: *oneItem
      responses: *controlResponses
  /admin/v1/activities/{id}/end:
    parameters: *activityID
    post:
      operationId: endActivity
      x-roles: [editor, owner]
      tags: [catalog]
      summary: End an activity for good
      responses: *controlResponses
  /admin/v1/activities/{id}/rebuild:
    parameters: *activityID
    post:
      operationId: rebuildActivity
      x-roles: [editor, owner]
      tags: [catalog]
      summary: Rebuild an activity's state in Redis from SQL
      description: Claims get 503 meanwhile. The claim URLs stay the same.
      responses: *controlResponses
  /admin/v1/activities/{id}/items/{item}/coupons/void:
    parameters: &itemInPath
      - $ref: "#/components/parameters/ActivityID"
      - {name: item, in: path, required: true, schema: {$ref: "#/components/schemas/ItemID"}}
    post:
      operationId: voidCoupons
      x-roles: [editor, owner]
      tags: [catalog]
      summary: Void the unspent coupons that an item has issued so far
      description: Orders and stock stay. A spent one becomes void if it is released. It sends one event, `coupons.voided`.
      responses: &changedCoupons
        "200":
          description: How many coupons that changed.
          content: {application/json: {schema: {$ref: "#/components/schemas/ChangedCoupons"}}}
        "400": *invalid
        "401": *unauthorized
        "404": *notFound
        default: *problem
  /admin/v1/activities/{id}/items/{item}/codes:
    parameters: *itemInPath
    post:
      operationId: uploadCodes
      x-roles: [editor, owner]
      tags: [catalog]
      summary: Add the shop's own codes to an item
      description: A code a line, or a CSV or XLSX table with a `code` column. One bad row refuses the file. Repeating is safe.
      parameters:
        - {name: column, in: query, description: "The heading of the codes, if it is not a usual one.", schema: {type: string}}
        - {name: encoding, in: query, description: As for an import., schema: {type: string}}
      requestBody:
        required: true
        content:
          text/plain: &file {schema: {type: string, format: binary}}
          text/csv: *file
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: *file
      responses:
        "200":
          description: What became of the codes.
          content: {application/json: {schema: {$ref: "#/components/schemas/UploadedCodes"}}}
        "400": *invalid
        "401": *unauthorized
        "404": *notFound
        "409": {description: "`conflict`: the item's `codes` is not `own`, or the activity is archived.", content: *problemContent}
        "413": {description: "`too_large`: over 10 MiB, or over 1,000,000 unused codes.", content: *problemContent}
        default: *problem
  /admin/v1/activities/{id}/items/{item}/coupons/extend:
    parameters: *itemInPath
    post:
      operationId: extendCoupons
      x-roles: [editor, owner]
      tags: [catalog]
      summary: Give the unspent coupons that an item has issued so far a later expiry
      description: Expired ones revive, and none is shortened. It sends one event, `coupons.extended`.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [expires_at]
              properties:
                expires_at: {type: string, format: date-time}
      responses: *changedCoupons
  /admin/v1/activities/import:
    post:
      operationId: importActivities
      x-roles: [editor, owner]
      tags: [catalog]
      summary: Apply a table with a row per item
      description: Columns and items that the file lacks keep their values. One bad cell refuses the whole file.
      parameters:
        - name: timezone
          in: query
          description: IANA name of the zone of times that have no offset. A `timezone` column wins over it.
          schema: {type: string, example: Asia/Shanghai}
        - name: encoding
          in: query
          description: WHATWG label of the encoding of a CSV file that has no byte order mark.
          schema: {type: string, example: gb18030}
        - *dryRun
        - *strictApply
        - {name: If-Match, in: header, description: The `ETag` of the dry run., schema: {type: string}}
      requestBody:
        required: true
        content:
          text/csv: *file
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: *file
      responses:
        "200":
          description: The activities, and what changed in each.
          headers:
            ETag: {description: "Of a dry run. Covers the stored definitions that it read.", schema: {type: string}}
          content: {application/json: {schema: {$ref: "#/components/schemas/ImportResult"}}}
        "400": *invalid
        "401": *unauthorized
        "409":
          description: An activity conflicts with its orders, or is polled. `detail` names the row, and any that were applied.
          content: *problemContent
        "412":
          description: "`precondition_failed`: an activity has changed since the dry run."
          content: *problemContent
        default: *problem

  /admin/v1/orders:
    get:
      operationId: listOrders
      x-roles: [viewer, editor, support, owner]
      tags: [ledger]
      summary: List stored orders
      parameters:
        - *activityFilter
        - &shopperFilter {name: shopper, in: query, schema: {type: string}}
        - &statusFilter {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
        - &paymentFilter {name: payment_id, in: query, schema: {type: string}}
        - &claimedFrom {name: claimed_from, in: query, description: Only orders claimed at this time or later., schema: {type: string, format: date-time}}
        - &claimedBefore {name: claimed_before, in: query, schema: {type: string, format: date-time}}
        - &search
          name: q
          in: query
          description: An order's id, a shopper's id or username, a coupon code or any payment's id, as it was pasted.
          schema: {type: string, maxLength: 1000}
        - *cursor
        - *limit
        - *direction
      responses:
        "200": *orderPage
        "401": *unauthorized
        default: *problem
  /admin/v1/orders/export:
    get:
      operationId: exportOrders
      x-roles: [viewer, editor, support, owner]
      tags: [ledger]
      summary: Download orders
      description: "`jsonl` is exact; `csv` and `xlsx` are safe to open in a spreadsheet. A failure aborts the transfer."
      parameters:
        - *activityFilter
        - *shopperFilter
        - *statusFilter
        - *paymentFilter
        - *claimedFrom
        - *claimedBefore
        - *search
        - &exportFormat {name: format, in: query, schema: {type: string, enum: [csv, jsonl, xlsx], default: jsonl}}
      responses: &exportResponses
        "200":
          description: The file.
          content:
            text/csv: *file
            application/x-ndjson: *file
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: *file
        "400": *invalid
        "401": *unauthorized
        default: *problem
  /admin/v1/entries:
    get:
      operationId: listEntries
      x-roles: [viewer, editor, support, owner]
      tags: [ledger]
      summary: List stored entries, by activity and id
      parameters:
        - *activityFilter
        - *shopperFilter
        - &itemFilter {name: item, in: query, schema: {type: string}}
        - &entryStatusFilter {name: status, in: query, schema: {$ref: "#/components/schemas/EntryStatus"}}
        - *cursor
        - *limit
        - *direction
      responses:
        "200":
          description: One page of entries.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminEntryPage"}}}
        "401": *unauthorized
        default: *problem
  /admin/v1/entries/export:
    get:
      operationId: exportEntries
      x-roles: [viewer, editor, support, owner]
      tags: [ledger]
      summary: Download entries, as orders are
      parameters: [*activityFilter, *shopperFilter, *itemFilter, *entryStatusFilter, *exportFormat]
      responses: *exportResponses
  /admin/v1/orders/{id}:
    parameters: *orderID
    get:
      operationId: getOrder
      x-roles: [viewer, editor, support, checkout, owner]
      tags: [ledger]
      summary: Read any order
      security: &checkout [{adminToken: []}, {checkoutToken: []}]
      responses:
        "200": *order
        "401": *unauthorized
        "404": *notFound
        default: *problem
  /admin/v1/orders/{id}/cancel:
    parameters: *orderID
    post:
      operationId: cancelOrder
      x-roles: [support, owner]
      tags: [ledger]
      summary: Cancel an unpaid order and return its units
      responses: *cancelResponses
  /admin/v1/orders/{id}/refund:
    parameters: *orderID
    post:
      operationId: refundOrder
      x-roles: [support, owner]
      tags: [ledger]
      summary: Record the refund of a confirmed order
      description: It moves no money, and voids an unspent coupon. An exact repeat is 200, with `replayed`.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                restock: {type: boolean, default: true, description: Put the units back on sale. Must be false for a spent coupon.}
                reason: {type: string, maxLength: 300, description: "Kept as the order's `refund_reason`."}
                amount: {type: integer, format: int64, description: "A refund is always whole, so any but the order's is 400."}
                quantity: {type: integer, description: Likewise.}
      responses:
        "200": *order
        "400": *invalid
        "401": *unauthorized
        "404": *notFound
        "409":
          description: The order is not confirmed, was refunded the other way, or its coupon is spent.
          content: *problemContent
        default: *problem
  /admin/v1/report:
    get:
      operationId: getReport
      x-roles: [viewer, editor, support, owner]
      tags: [ledger]
      summary: What an activity has sold and given away
      parameters:
        - {name: activity, in: query, description: "Required, under this name or as `activity_id`.", schema: {type: string}}
      responses:
        "200":
          description: The figures of its stored orders, all as of one moment.
          content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}
        "400": *invalid
        "401": *unauthorized
        "404": *notFound
        default: *problem

  /admin/v1/coupons:
    get:
      operationId: listCoupons
      x-roles: [support, checkout, owner]
      tags: [checkout]
      summary: List a shopper's coupons, of every status
      security: *checkout
      parameters:
        - {name: shopper_id, in: query, schema: {type: string}, description: "Required, under this name or as `shopper`."}
        - *shopperFilter
        - *activityFilter
        - *cursor
        - *limit
        - *direction
      responses:
        "200":
          description: One page of coupons.
          content: {application/json: {schema: {$ref: "#/components/schemas/CouponPage"}}}
        "400": *invalid
        "401": *unauthorized
        default: *problem
  /admin/v1/coupons/{code}:
    parameters:
      - {name: code, in: path, required: true, schema: {type: string}}
    get:
      operationId: getCoupon
      x-roles: [support, checkout, owner]
      tags: [checkout]
      summary: Look up a coupon
      security: *checkout
      parameters:
        - {name: order_total, in: query, description: Gives an active coupon's `discount`., schema: {type: integer, format: int64, minimum: 0}}
      responses:
        "200": &coupon
          description: The coupon.
          content: {application/json: {schema: {$ref: "#/components/schemas/Coupon"}}}
        "400": *invalid
        "401": *unauthorized
        "404": *notFound
        "409": {description: "`below_min_spend`.", content: *problemContent}
        default: *problem
  /admin/v1/coupons/redeem:
    post:
      operationId: redeemCoupon
      x-roles: [checkout, owner]
      tags: [checkout]
      summary: Spend a coupon
      description: Repeating with the same reference is 200, with the first `discount`.
      security: *checkout
      requestBody: &couponUse
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CouponUse"}}}
      responses: &couponResponses
        "200": *coupon
        "400": *invalid
        "401": *unauthorized
        "404": *notFound
        "409":
          description: "`already_redeemed`, `coupon_expired`, `coupon_void`, `below_min_spend` or `wrong_shopper`."
          content: *problemContent
        default: *problem
  /admin/v1/coupons/release:
    post:
      operationId: releaseCoupon
      x-roles: [checkout, owner]
      tags: [checkout]
      summary: Make a spent coupon spendable again
      description: A release for another reference is 200 and changes nothing.
      security: *checkout
      requestBody: *couponUse
      responses: *couponResponses
  /admin/v1/events:
    get:
      operationId: listEvents
      x-roles: [checkout, owner]
      tags: [checkout]
      summary: Follow the events, from the first on, with no gaps
      security: *checkout
      parameters: *paging
      responses:
        "200":
          description: The events after the cursor.
          content: {application/json: {schema: {$ref: "#/components/schemas/EventPage"}}}
        "401": *unauthorized
        default: *problem

  /admin/v1/me:
    get:
      operationId: getActor
      x-roles: [viewer, editor, support, checkout, owner]
      tags: [staff]
      summary: Learn whose token this is
      description: The tokens of the flags are answered while MySQL is away. A key then gets 503.
      security: *checkout
      responses:
        "200":
          description: The caller.
          content: {application/json: {schema: {$ref: "#/components/schemas/Actor"}}}
        "401": *unauthorized
        "503": *unavailable
        default: *problem
  /admin/v1/keys:
    get:
      operationId: listKeys
      x-roles: [owner]
      tags: [staff]
      summary: List the keys that are not revoked, expired ones too
      parameters: *paging
      responses:
        "200":
          description: One page of keys.
          content: {application/json: {schema: {$ref: "#/components/schemas/KeyPage"}}}
        "401": *unauthorized
        default: *problem
    post:
      operationId: createKey
      x-roles: [owner]
      tags: [staff]
      summary: Create a key
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, role]
              properties:
                name: {type: string, minLength: 1, maxLength: 100, description: "What the log calls its bearer. Not `admin-token`, `checkout-token` or `poll`."}
                role: {$ref: "#/components/schemas/Role"}
                expires_at: {type: string, format: date-time, nullable: true}
      responses:
        "201":
          description: The key, with the token that is never shown again.
          content: {application/json: {schema: {$ref: "#/components/schemas/IssuedKey"}}}
        "400": *invalid
        "401": *unauthorized
        "409": {description: "`conflict`: there are 1,000 keys.", content: *problemContent}
        default: *problem
  /admin/v1/keys/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    delete:
      operationId: revokeKey
      x-roles: [owner]
      tags: [staff]
      summary: Revoke a key, everywhere within 1 s
      responses:
        "200":
          description: The key that was revoked.
          content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}
        "401": *unauthorized
        "404": *notFound
        default: *problem
  /admin/v1/log:
    get:
      operationId: listLog
      x-roles: [owner]
      tags: [staff]
      summary: List every change by staff or by a poll
      description: A page of very large edits may have fewer lines than `limit`, and still a `next`.
      parameters:
        - *activityFilter
        - {name: actor, in: query, description: Only this name., schema: {type: string}}
        - {name: from, in: query, description: Only changes at this time or later., schema: {type: string, format: date-time}}
        - {name: before, in: query, schema: {type: string, format: date-time}}
        - *cursor
        - *limit
        - *direction
      responses:
        "200":
          description: One page of lines.
          content: {application/json: {schema: {$ref: "#/components/schemas/LogPage"}}}
        "401": *unauthorized
        default: *problem
  /admin/v1/shoppers/erase:
    post:
      operationId: eraseShopper
      x-roles: [owner]
      tags: [staff]
      summary: Replace a shopper's id with a random one, and delete their account
      description: It changes orders, past events, entries, dead letters and the log, all or none. A block stays. Repeating is safe.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [shopper_id], properties: {shopper_id: {$ref: "#/components/schemas/ShopperID"}}}
      responses:
        "200":
          description: What was changed. All counts are 0 for an id that is not known.
          content: {application/json: {schema: {$ref: "#/components/schemas/Erasure"}}}
        "400": *invalid
        "401": *unauthorized
        "409":
          description: "`conflict`: they have an order or an entry in an activity that is not archived, or in an unreadable dead letter."
          content: *problemContent
        default: *problem

  /admin/v1/audit:
    get:
      operationId: audit
      x-roles: [viewer, editor, support, owner]
      tags: [operations]
      summary: Check the seven promises against the stored data
      parameters: [*activityFilter]
      responses:
        "200":
          description: The verdict.
          content: {application/json: {schema: {$ref: "#/components/schemas/Audit"}}}
        "401": *unauthorized
        default: *problem
  /admin/v1/orders/{id}/acknowledge:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    post:
      operationId: acknowledgeOrder
      x-roles: [support, owner]
      tags: [operations]
      summary: Record that a rejected order was seen to
      description: The audit then no longer reports it. The order stays `rejected`.
      responses:
        "200":
          description: When it was first acknowledged.
          content: {application/json: {schema: {$ref: "#/components/schemas/Acknowledgement"}}}
        "401": *unauthorized
        "404": *notFound
        "409":
          description: "`conflict`: the order is not rejected."
          content: *problemContent
        default: *problem
  /admin/v1/dead-letters:
    get:
      operationId: listDeadLetters
      x-roles: [viewer, editor, support, owner]
      tags: [operations]
      summary: List messages that could not be stored
      parameters:
        - {name: with_retrying, in: query, description: Also those that are still tried., schema: {type: boolean}}
        - *cursor
        - *limit
        - *direction
      responses:
        "200":
          description: One page of dead letters.
          content: {application/json: {schema: {$ref: "#/components/schemas/DeadLetterPage"}}}
        "401": *unauthorized
        default: *problem
  /admin/v1/dead-letters/{id}:
    parameters: &deadLetterID
      - {name: id, in: path, required: true, schema: {type: string}}
    delete:
      operationId: discardDeadLetter
      x-roles: [owner]
      tags: [operations]
      summary: Discard a dead letter
      parameters:
        - {name: force, in: query, description: "Also if it cannot be read, or holds wins, which are then lost.", schema: {type: boolean}}
      responses:
        "200":
          description: The dead letter that was discarded.
          content: {application/json: {schema: {$ref: "#/components/schemas/DeadLetter"}}}
        "401": *unauthorized
        "404": *notFound
        "409":
          description: "`conflict`: it holds wins that are not stored, or cannot be read."
          content: *problemContent
        default: *problem
  /admin/v1/dead-letters/{id}/replay:
    parameters: *deadLetterID
    post:
      operationId: replayDeadLetter
      x-roles: [owner]
      tags: [operations]
      summary: Try to store a dead letter again
      description: It gets all its tries again, in the background, and comes back to the list if they fail.
      responses:
        "200":
          description: The dead letter that was replayed.
          content: {application/json: {schema: {$ref: "#/components/schemas/DeadLetter"}}}
        "401": *unauthorized
        "404": *notFound
        default: *problem
  /admin/v1/webhook:
    get:
      operationId: getWebhook
      x-roles: [viewer, editor, support, owner]
      tags: [operations]
      summary: See how far the webhook has got
      responses:
        "200": &webhookPosition
          description: The webhook's position.
          content: {application/json: {schema: {$ref: "#/components/schemas/WebhookPosition"}}}
        "401": *unauthorized
        default: *problem
    put:
      operationId: moveWebhook
      x-roles: [owner]
      tags: [operations]
      summary: Skip events, or send them again
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [delivered]
              properties:
                delivered: {type: string, pattern: "^[0-9]+$", description: "The webhook goes on after this event, or after 0 from the first."}
      responses:
        "200": *webhookPosition
        "400": *invalid
        "401": *unauthorized
        default: *problem
  /admin/v1/blocks:
    get:
      operationId: listBlocks
      x-roles: [viewer, editor, support, owner]
      tags: [catalog]
      summary: List the blocked shoppers, by id
      parameters:
        - {name: shopper, in: query, description: Only this shopper., schema: {$ref: "#/components/schemas/ShopperID"}}
        - *cursor
        - *limit
        - *direction
      responses:
        "200":
          description: One page of blocks.
          content: {application/json: {schema: {$ref: "#/components/schemas/BlockPage"}}}
        "401": *unauthorized
        default: *problem
    post:
      operationId: blockShoppers
      x-roles: [support, owner]
      tags: [catalog]
      summary: Keep shoppers out of every sale
      description: It takes effect within 1 s, and their orders stay. Beyond 100,000 shoppers in all it is 409 `conflict`.
      requestBody: &blockRequest
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/BlockRequest"}}}
      responses: &blockResponses
        "200":
          description: How many shoppers this changed, and how many are blocked now.
          content:
            application/json:
              schema: {type: object, required: [changed, total], properties: {changed: {type: integer}, total: {type: integer}}}
        "400": *invalid
        "401": *unauthorized
        default: *problem
  /admin/v1/blocks/remove:
    post:
      operationId: unblockShoppers
      x-roles: [support, owner]
      tags: [catalog]
      summary: Let blocked shoppers in again
      requestBody: *blockRequest
      responses: *blockResponses
  /admin/v1/cluster:
    get:
      operationId: getCluster
      x-roles: [viewer, editor, support, owner]
      tags: [operations]
      summary: See the members, the servers and the backlog
      responses:
        "200":
          description: The cluster.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        "401": *unauthorized
        default: *problem
  /admin/v1/demo/crowd:
    post:
      operationId: sendCrowd
      x-roles: [editor, owner]
      tags: [operations]
      summary: Send simulated shoppers to an activity (only with `--demo`)
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Crowd"}}}
      responses:
        "202":
          description: The crowd is on its way.
          content: {application/json: {schema: {$ref: "#/components/schemas/Crowd"}}}
        "400": *invalid
        "401": *unauthorized
        "404": *notFound
        "409":
          description: "`not_started`, `ended`, or `conflict`: a crowd is under way, or the activity has a captcha."
          content: *problemContent
        default: *problem
  /healthz:
    get:
      operationId: getHealth
      tags: [operations]
      summary: Learn whether the process runs
      description: Every service answers this on its own address.
      security: []
      responses:
        "200": &healthy
          description: It does.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: *problem
  /readyz:
    get:
      operationId: getReadiness
      tags: [operations]
      summary: Learn whether the process can do its job
      description: Every service answers this on its own address.
      security: []
      responses:
        "200": {<<: *healthy, description: It can.}
        "503": *unavailable
        default: *problem
  /metrics:
    get:
      operationId: getMetrics
      tags: [operations]
      summary: Scrape Prometheus metrics
      description: Every service answers this on its own address. nginx does not expose it.
      security: []
      responses:
        "200":
          description: The metrics.
          content: {text/plain: {schema: {type: string}}}
        default: *problem
  /openapi.json:
    get:
      operationId: getOpenAPI
      tags: [operations]
      summary: Read this document
      security: []
      responses:
        "200":
          description: This document.
          content: {application/json: {schema: {type: object}}}
        default: *problem

security:
  - adminToken: []

components:
  securitySchemes:
    shopperToken:
      type: http
      scheme: bearer
      bearerFormat: JWT
      description: "`sub` is the shopper id, and `exp` is required."
    shopperCookie: {type: apiKey, in: cookie, name: flashsale_token, description: The shop page's login.}
    adminToken: {type: http, scheme: bearer, description: "A key's token, or the value of `--admin-token`, which is an `owner`."}
    checkoutToken: {type: http, scheme: bearer, description: The value of `--checkout-token`. Beyond the role `checkout` it gets 401.}
    paymentSignature: {type: apiKey, in: header, name: webhook-signature, description: A Standard Webhooks signature.}

  parameters:
    ActivityID: {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
    OrderID: {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/OrderID"}}
    ActivityFilter: {name: activity, in: query, description: Only this activity., schema: {$ref: "#/components/schemas/ID"}}
    Cursor: {name: cursor, in: query, description: The `next` of the page before., schema: {type: string}}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    Direction: {name: order, in: query, description: "By id. Send the same with every page.", schema: {type: string, enum: [asc, desc], default: asc}}

  responses:
    Problem: {description: Any other refusal or failure., content: *problemContent}
    Invalid: {description: "`invalid`. `detail` names the field.", content: *problemContent}
    Unauthorized: {description: "`unauthorized`: a missing or wrong credential.", content: *problemContent}
    NotFound: {description: "`not_found`.", content: *problemContent}
    RateLimited:
      description: "`rate_limited`."
      headers: &retryAfter
        Retry-After: {required: true, description: Seconds to wait., schema: {type: integer}}
      content: *problemContent
    Unavailable:
      description: "`unavailable`: try again."
      headers: *retryAfter
      content: *problemContent

  schemas:
    ID: {type: string, pattern: "^[A-Za-z0-9_-]{1,64}$"}
    ItemID: {type: string, pattern: "^[A-Za-z0-9_-][A-Za-z0-9_.-]{0,63}$"}
    OrderID: {type: string, pattern: "^[1-9][0-9]*$", description: Too large for a JavaScript number.}
    ShopperID: {type: string, minLength: 1, maxLength: 128, description: 1 to 128 bytes of UTF-8.}
    Money: {type: integer, format: int64, minimum: 0, description: In the currency's minor unit.}
    State: {type: string, enum: [upcoming, entering, drawing, early_access, open, between_releases, all_held, sold_out, paused, ended]}
    EntryStatus: {type: string, enum: [waiting, won, withdrawn, skipped, lost]}
    Status: {type: string, enum: [queued, unpaid, confirmed, cancelled, expired, refunded, rejected]}

    Problem:
      type: object
      required: [type, title, status, code, detail]
      properties:
        type: &text {type: string}
        title: *text
        status: {type: integer}
        code:
          type: string
          enum: [invalid, unauthorized, forbidden, not_found, method_not_allowed, too_large, rate_limited, unavailable,
            internal, conflict, precondition_failed, stock_below_taken, sold_out, insufficient_stock, already_claimed,
            limit_reached, price_changed, not_started, ended, paused, wrong_code, captcha_failed, order_queued, already_redeemed,
            coupon_expired, coupon_void, below_min_spend, wrong_shopper, not_eligible, already_entered, entries_closed, in_stock]
        detail: *text
        state: &state {$ref: "#/components/schemas/State"}
        reason: &exclusion {type: string, enum: [blocked, audience], description: Why a shopper is not eligible.}
        remaining: {type: integer, minimum: 0, description: "With `limit_reached`, how many more units of the item the shopper may take."}
        order_id: {type: string, description: "The order that stands in the way. For a reused `payment_id`, as its first notice gave it."}
        entry_id: {type: string, description: "With `already_entered`, the entry that waits."}
        errors:
          type: array
          description: The bad cells of an import.
          maxItems: 100
          items:
            type: object
            required: [row, column, detail]
            properties: {sheet: *text, row: {type: integer}, column: *text, detail: *text}
        warnings: &warnings {type: array, items: {$ref: "#/components/schemas/Warning"}}

    Audience:
      type: object
      description: The shoppers whose token has a claim with one of some values.
      required: [claim]
      properties:
        claim: {type: string, maxLength: 256, description: "A name, or a JSON pointer if it starts with `/`."}
        any_of:
          type: array
          minItems: 1
          maxItems: 1000
          items: {type: string, maxLength: 256}
          description: The claim must equal one as text, or be a list that holds one. Required, but hidden from shoppers.
        label: {type: string, maxLength: 300, description: Tells shoppers who is meant.}
    Item:
      type: object
      required: [id, price]
      properties: &itemFields
        id: &itemID {$ref: "#/components/schemas/ItemID"}
        title: &title {type: string, maxLength: 300}
        description: &description {type: string, maxLength: 5000}
        image_url: &imageURL {type: string, maxLength: 2048}
        price: &money {$ref: "#/components/schemas/Money"}
        stock:
          type: integer
          nullable: true
          minimum: 0
          maximum: 100000000
          description: |
            The total, not what is left. Required, except in a pool, where it is a further cap. For an item that has
            none, admins read null and shoppers the pool's.
        pool: {type: string, description: The id of the pool whose stock the item shares. Not with `overbook`.}
        max_per_shopper: &allowance
          {type: integer, minimum: 1, maximum: 100, description: Most units in a shopper's live orders. Not with `limit_scope` `activity`.}
        sku: {type: string, maxLength: 128, description: "The shop's own name for the item, up to 128 bytes. Orders carry it."}
        audience: &audience {$ref: "#/components/schemas/Audience"}
        releases:
          type: array
          maxItems: 100
          description: These units of `stock` come on sale at their time, and the rest at the start. Each changes the `claim_url`.
          items:
            type: object
            required: [at, units]
            properties: {at: {type: string, format: date-time}, units: {type: integer, minimum: 1}}
        max_quantity: {type: integer, minimum: 1, default: 1, description: Most units in one order.}
        overbook: {type: integer, minimum: 0, default: 0, description: Unpaid holds beyond the stock. The first payments win.}
        enabled: &enabled {type: boolean, default: true, description: "With false, shoppers meet `paused`. It is separate from a pause by staff."}
        coupon: &couponTerms
          type: object
          description: What a confirmed order gets. It has exactly one of `value`, `percent` and `free_shipping`.
          properties:
            value: *money
            percent: {type: integer, minimum: 1, maximum: 100}
            max_value: {type: integer, format: int64, minimum: 1, description: The most that a `percent` takes off.}
            free_shipping: {type: boolean}
            min_spend: {type: integer, format: int64, minimum: 0, description: The least `order_total` that it can be spent on.}
            expires_at: &time {type: string, format: date-time}
            valid_for_seconds: {type: integer, minimum: 1, description: "From the order's confirmation. With `expires_at` too, the earlier holds."}
            per: {type: string, enum: [order, unit], default: order, description: "What gets a code. With `unit`, `max_quantity` is at most 100."}
            codes: {type: string, enum: [minted, own], default: minted, description: "`own` codes are uploaded. Not with `overbook`."}
    Definition:
      type: object
      required: [title, starts_at, ends_at, currency, items]
      properties: &activityFields
        id: &id {$ref: "#/components/schemas/ID"}
        title: *title
        description: *description
        image_url: *imageURL
        starts_at: *time
        ends_at: *time
        visible_from: {<<: *time, description: "Before this, shoppers get 404."}
        currency: &currency {type: string, pattern: "^[A-Za-z]{3}$", description: ISO 4217.}
        pay_within_seconds: {type: integer, minimum: 1, default: 900, description: Counts from when the order is stored.}
        grace_seconds: {type: integer, minimum: 0, default: 0, description: How long after `pay_by` a payment still confirms.}
        limit_scope: {type: string, enum: [item, activity], default: item, description: Over what a shopper may have one live order.}
        challenge: {type: string, enum: [none, captcha], default: none}
        enabled: *enabled
        max_per_shopper: *allowance
        audience: *audience
        early_access:
          type: object
          description: Lets an audience claim before the start, with a `claim_url` of its own.
          required: [starts_at, audience]
          properties: {starts_at: *time, audience: *audience}
        draw:
          type: object
          description: Takes entries from `opens_at` until `starts_at`, and then draws them. Not with `early_access`.
          required: [opens_at]
          properties: {opens_at: *time}
        rehearsal: {type: boolean, default: false, description: "Not listed, sends no events, and can be deleted with its orders. Its coupons cannot be spent. It cannot change."}
        waitlist: {type: boolean, default: false, description: "From the start on, shoppers may wait for an item that cannot serve their claim."}
        offer_seconds: {type: integer, minimum: 1, description: Time to pay for an order from the line. The default is `pay_within_seconds`.}
        pools:
          type: array
          maxItems: 1000
          items:
            type: object
            required: [id, stock]
            properties: &poolFields {id: *id, stock: {type: integer, minimum: 0, maximum: 100000000}}
        items: {type: array, minItems: 1, maxItems: 1000, items: {$ref: "#/components/schemas/Item"}}
      example:
        title: Winter drop
        starts_at: "2027-01-10T10:00:00+08:00"
        ends_at: "2027-01-10T11:00:00+08:00"
        currency: CNY
        items:
          - {id: c10, title: 10 off, price: 0, stock: 50000, coupon: {value: 1000}}
          - {id: shoe-42, title: Runner 42, price: 49900, stock: 80, max_quantity: 2}
    AdminItem:
      type: object
      required: [id, title, price, stock, max_quantity, overbook, available, held, sold, state, paused]
      properties:
        <<: *itemFields
        available: &count {type: integer, format: int64, minimum: 0}
        held: {<<: *count, description: Units of queued and unpaid orders.}
        sold: *count
        next_release_at: *time
        state: *state
        paused: &flag {type: boolean}
        unused_codes: {<<: *count, description: Of a coupon whose `codes` is `own`.}
        waiting: &waiting {<<: *count, description: "The length of its line, if the activity has lines."}
        entries:
          type: object
          description: The stored entries, and the units that they ask for, by status.
          additionalProperties: {type: object, required: [count, units], properties: {count: *count, units: *count}}
    AdminActivity: &adminActivitySchema
      type: object
      required: [id, title, starts_at, ends_at, currency, pay_within_seconds, grace_seconds, limit_scope, challenge,
        items, state, paused, source, revision]
      properties: &adminActivityFields
        <<: *activityFields
        items: {type: array, items: {$ref: "#/components/schemas/AdminItem"}}
        pools:
          type: array
          items:
            type: object
            required: [id, stock, available, held, sold]
            properties: {<<: *poolFields, available: *count, held: *count, sold: *count}
        state: *state
        paused: *flag
        ended_at: {<<: *time, description: When an admin ended it.}
        archived_at: *time
        source: {type: string, enum: [push, poll]}
        revision: *count
        has_orders: {type: boolean, description: "Ended ones too. If so, only a rehearsal can be deleted."}
        upstream:
          type: object
          description: How a polled activity's entry last fared.
          required: [missing_since, error]
          properties:
            missing_since: {<<: *time, nullable: true, description: The first of the polls that have not listed it.}
            error: {type: string, nullable: true, description: What kept its last entry from applying.}
            warnings: *warnings
    Warning:
      type: object
      description: Something that was accepted, but is probably not meant.
      required: [code, detail]
      properties:
        code: *text
        activity_id: *text
        detail: *text
    DrawRecord:
      type: object
      description: A field is absent until its time.
      required: [activity_id, state, commitment, beacon]
      properties:
        activity_id: *id
        rehearsal: &rehearsal {type: boolean, description: Left out unless the activity is one.}
        state: {type: string, enum: [entering, sealed, drawn]}
        commitment: &sha256 {type: string, pattern: "^[0-9a-f]{64}$"}
        entries: *count
        entries_sha256: *sha256
        sealed_at: *time
        secret: *sha256
        seed: *sha256
        drawn_at: *time
        delay: {type: string, description: "How the beacon holds the draw up, while it does."}
        beacon:
          type: object
          nullable: true
          required: [chain]
          properties:
            chain: {type: string, description: "The chain's hash. Empty while neither the beacon nor its address has told it."}
            info: {type: object, additionalProperties: true, description: "What that is the hash of, as drand's `/info` gives it."}
            round: *count
            due_at: *time
            signature: *text
            randomness: {<<: *sha256, description: The hash of the signature's bytes.}
    Demand:
      type: object
      required: [activity_id, items, total]
      properties:
        activity_id: *id
        rehearsal: *rehearsal
        total:
          type: object
          required: [answers, visitors]
          properties: &turnoutFields
            answers: {type: object, description: Claims by `won` or the refusal's code., additionalProperties: *count}
            visitors: {<<: *count, description: "Distinct tokens, within 3%."}
        items:
          type: array
          items:
            type: object
            required: [id, answers, visitors, sold_out_at]
            properties:
              <<: *turnoutFields
              id: *text
              sold_out_at: {<<: *time, nullable: true, description: When the item first had no unit available.}
    WebhookPosition:
      type: object
      required: [configured, delivered, latest, behind, waiting_since, error]
      properties:
        configured: {type: boolean, description: Whether order-service has a `--webhook-url`.}
        delivered: {type: string, description: The id of the last event that was taken or skipped.}
        latest: {type: string, description: The id of the feed's last event.}
        behind: *count
        waiting_since: {<<: *time, nullable: true, description: The time of the oldest event that is not delivered.}
        error: {type: string, nullable: true, description: Why its last try failed.}
    PutResult:
      <<: *adminActivitySchema
      properties: {<<: *adminActivityFields, warnings: *warnings}
    ShopItem:
      type: object
      required: [id, title, price, stock, max_quantity, remaining, state]
      properties:
        <<: *itemFields
        remaining: *count
        next_release_at: *time
        state: *state
        claim_url: {type: string, description: "The path to post a claim to, from the start or early access on."}
        claim_code: {type: string, description: "The last part of `claim_url`, for a client that builds the path itself."}
        entry_url: {type: string, description: "The path to post an entry to, while the item takes entries."}
        waiting: *waiting
    ShopActivity:
      type: object
      required: [id, title, starts_at, ends_at, currency, pay_within_seconds, limit_scope, challenge, items, item_count, state, server_time]
      properties:
        <<: *activityFields
        items: {type: array, items: {$ref: "#/components/schemas/ShopItem"}}
        item_count: {type: integer, description: "How many items it has, also when `items` holds fewer."}
        state: *state
        server_time: *time
    Deletion:
      type: object
      required: [id, deleted]
      properties:
        id: *id
        deleted: *flag
    ImportResult:
      type: object
      required: [data, next, dry_run, changes, warnings]
      properties:
        data: &adminActivities {type: array, items: {$ref: "#/components/schemas/AdminActivity"}}
        next: &next {type: string, nullable: true, description: "The cursor of the next page, or null on the last."}
        dry_run: *flag
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
        warnings: *warnings
    Change:
      type: object
      required: [id, action, fields]
      properties:
        id: *id
        action: {type: string, enum: [create, update, unchanged]}
        fields: &fieldChanges
          type: array
          items:
            type: object
            required: [field, from, to]
            properties:
              field: *text
              from: {nullable: true}
              to: {nullable: true}

    Claim:
      type: object
      properties:
        quantity: {type: integer, minimum: 1, default: 1}
        price: {type: integer, format: int64, description: "The price that the shopper saw. If it has changed, the claim is refused."}
        captcha_id: *text
        captcha_answer: *text
    Win:
      type: object
      required: [order_id, status]
      properties:
        order_id: &orderIDValue {$ref: "#/components/schemas/OrderID"}
        status: {type: string, enum: [queued]}
    LiveClaim:
      type: object
      required: [item_id, order_id, quantity]
      properties:
        item_id: *itemID
        order_id: *orderIDValue
        quantity: *count
    Entered:
      type: object
      required: [entry_id, status]
      properties:
        entry_id: *text
        status: {type: string, enum: [waiting]}
    ShopEntry:
      type: object
      required: [entry_id, item_id, quantity, price, status, reason, order_id, position]
      properties:
        <<: &entryFields
          entry_id: *text
          item_id: *itemID
          quantity: *count
          price: {<<: *count, description: "That of a unit when the shopper entered, which is the one they would pay."}
          status: {$ref: "#/components/schemas/EntryStatus"}
          reason: {type: string, nullable: true, description: "Why it was skipped: `blocked` or `limit_reached`."}
          order_id: {type: string, nullable: true, description: Once it has won.}
        position: {type: integer, minimum: 1, nullable: true, description: "In the item's line. Null before the draw, and once it waits no more."}
    AdminEntry:
      type: object
      required: [entry_id, item_id, quantity, price, status, reason, order_id, activity_id, shopper_id, entered_at, in_draw]
      properties:
        <<: *entryFields
        activity_id: *id
        shopper_id: *text
        entered_at: *time
        in_draw: {<<: *flag, description: "It is on the draw's sealed list, or will be."}
        rehearsal: *rehearsal
    Eligibility:
      type: object
      required: [early_access, items]
      properties:
        early_access: {<<: *flag, description: Whether the caller is in its audience.}
        items:
          type: array
          items:
            type: object
            required: [item_id, eligible, remaining]
            properties:
              item_id: *itemID
              eligible: *flag
              reason: *exclusion
              remaining: {<<: *count, nullable: true, description: "The units that `max_per_shopper` leaves, or null if there is none."}
    BlockRequest:
      type: object
      required: [shopper_ids]
      properties:
        shopper_ids: {type: array, minItems: 1, maxItems: 100000, items: {$ref: "#/components/schemas/ShopperID"}}
        reason: {type: string, maxLength: 300, description: For staff only.}
    BlockPage:
      type: object
      required: [data, next, total]
      properties:
        data:
          type: array
          items:
            type: object
            required: [shopper_id, reason, blocked_at]
            properties: {shopper_id: {$ref: "#/components/schemas/ShopperID"}, reason: {type: string, nullable: true}, blocked_at: *time}
        next: *next
        total: {<<: *count, description: "All blocked shoppers, whatever the filter."}
    Captcha:
      type: object
      required: [id, image]
      properties:
        id: *text
        image: {type: string, description: A data URL.}

    Order:
      type: object
      required: [id, activity_id, item_id, shopper_id, quantity, amount, currency, status, live, claimed_at, pay_by,
        payment_id, confirmed_at, closed_at, closed_by, restocked, coupon_code, coupon_value, coupon_expires_at, redeemed_at,
        coupon_terms, coupons, activity_title, item_title]
      properties:
        id: *orderIDValue
        activity_id: *id
        item_id: *itemID
        rehearsal: *rehearsal
        activity_title: {type: string, description: "Today's, and in an event that of its time. Empty for a queued order while SQL is away."}
        item_title: {type: string, description: Likewise.}
        sku: {type: string, nullable: true, description: The item's when the order was won.}
        shopper_id: &shopperID {$ref: "#/components/schemas/ShopperID"}
        quantity: *count
        amount: *money
        currency: *currency
        status: {$ref: "#/components/schemas/Status"}
        live: {type: boolean, description: "Queued, unpaid or confirmed."}
        claimed_at: *time
        pay_by: &timeOrNull {<<: *time, nullable: true}
        payment_id: &textOrNull {type: string, nullable: true}
        confirmed_at: *timeOrNull
        closed_at: *timeOrNull
        closed_by: {type: string, nullable: true, enum: [shopper, admin, expiry, overbook, ledger, null]}
        restocked: *flag
        refund_reason: {type: string, description: What staff gave with the refund. Shoppers do not get it.}
        refund_due: {<<: *count, description: "Money paid for the order that is yet to be paid back. Left out if there is none, and in events."}
        refund_due_currency: {type: string, description: "That of `refund_due`. Among several, the oldest payment's."}
        extra_amount: {type: integer, description: "In the staff's list, what its payment had on top of `amount`, if anything."}
        coupon_code: *textOrNull
        coupon_value: {<<: *count, nullable: true}
        coupon_expires_at: *timeOrNull
        entry_id: {type: string, nullable: true, description: "The entry that won it, if it came from a line."}
        redeemed_at: {<<: *timeOrNull, description: Of the coupon that was spent first.}
        coupon_terms: {<<: *couponTerms, nullable: true, description: The item's `coupon` when the order was won.}
        coupons:
          type: array
          description: Empty until the order is confirmed. `coupon_code` and `coupon_expires_at` are then the first's.
          items:
            type: object
            required: [code, status, expires_at]
            properties:
              code: *text
              status: &couponStatus {type: string, enum: [active, redeemed, expired, void]}
              expires_at: *timeOrNull
              redemption:
                type: object
                description: Only of a coupon that is spent.
                properties: {reference: *textOrNull, redeemed_at: *timeOrNull, order_total: &countOrNull {<<: *count, nullable: true}, discount: *countOrNull}
        replayed: {type: boolean, description: Set on the answer to a repeated cancellation or refund.}
        already_done: &alreadyDone
          type: object
          description: With `replayed`, on the admin routes.
          required: [by, at]
          properties:
            by: {type: string, description: "An actor as in the log, or for an order that staff did not end, its `closed_by`."}
            at: *time
        server_time: {<<: *time, description: Only when the reply is this one order.}

    Shop:
      type: object
      required: [demo, accounts]
      properties:
        name: {type: string, description: From --shop-name.}
        logo_url: {type: string, description: From --shop-logo-url.}
        shopper_id: {type: string, nullable: true, description: "The caller, or null without a good token. Absent while tokens cannot be checked."}
        demo: *flag
        accounts: *flag
        login_url: {type: string, description: "The shop's own login page, from --login-url."}
        pay_url: {type: string, description: "The shop's own checkout page, from --pay-url."}
    Me:
      type: object
      required: [shopper_id]
      properties:
        shopper_id: *shopperID
    Credentials:
      type: object
      required: [username, password]
      properties:
        username: {type: string, minLength: 3, maxLength: 64}
        password: {type: string, format: password}
    Session:
      type: object
      required: [token]
      properties:
        token: *text
        shopper_id: *shopperID
        expires_at: *time

    Notice:
      type: object
      required: [order_id, payment_id, status, amount, currency]
      properties:
        order_id: *text
        payment_id: *text
        status: {type: string, enum: [succeeded, failed, pending, expired, cancelled, canceled]}
        amount: *money
        extra_amount: &extraAmount {<<: *count, description: "The part of `amount` that is for shipping and tax. The rest must be the order's."}
        currency: *currency
    Payment:
      type: object
      required: [payment_id, order_id, amount, currency, outcome, received_at, settled_at]
      properties:
        payment_id: *text
        order_id: {type: string, description: "As the notice gave it, so it may be no order's."}
        activity_id: *id
        amount: *money
        extra_amount: *extraAmount
        currency: *text
        outcome: {type: string, enum: [confirmed, ignored, refund_due]}
        reason: {type: string, enum: [late, overbooked, already_paid, amount_mismatch, unknown_order]}
        received_at: *time
        settled_at: *timeOrNull
        shopper_id: {type: string, description: "In lists, if the order exists."}
        rehearsal: *rehearsal
        replayed: {type: boolean, description: Set on the answer to a repeated notice or settlement.}
        already_done: *alreadyDone
    Report:
      type: object
      required: [activity_id, title, currency, items, total, timeline]
      properties:
        rehearsal: *rehearsal
        activity_id: *id
        title: *text
        currency: *currency
        total:
          type: object
          required: &figureNames
            [orders, units_sold, revenue, refunded_amount, coupons_issued, coupons_redeemed, discount_given, redeemed_order_total]
          properties: &figures
            orders: {type: object, description: By status., additionalProperties: *count}
            units_sold: {<<: *count, description: Of confirmed orders.}
            revenue: {<<: *count, description: "Of confirmed orders, without `extra_amount`."}
            refunded_amount: {<<: *count, description: "Of refunded orders, likewise."}
            coupons_issued: {<<: *count, description: Also those that are void or expired.}
            coupons_redeemed: *count
            discount_given: *money
            redeemed_order_total: {<<: *count, description: "The `order_total` of each redemption that gave one."}
        items:
          type: array
          items:
            type: object
            required: *figureNames
            properties: {<<: *figures, id: *itemID, title: *text}
        timeline:
          type: object
          required: [step_seconds, points]
          properties:
            step_seconds: *count
            points:
              type: array
              description: One for each step, from the first claim to the last claim or sale.
              items:
                type: object
                required: [at, claims, sales]
                properties:
                  at: *time
                  claims: {<<: *count, description: Claims that won.}
                  sales: {<<: *count, description: Orders that were confirmed.}

    CouponUse:
      type: object
      required: [code, reference]
      properties:
        code: {type: string, description: "Case, width, spaces, punctuation and look-alike letters do not matter."}
        reference: {type: string, description: "The shop's own order. After a release, redeem with a new one."}
        shopper_id: *shopperID
        order_total: {<<: *count, description: In minor units. To redeem any coupon but a plain `value` requires it.}
    Coupon:
      type: object
      required: [code, order_id, activity_id, item_id, shopper_id, kind, value, percent, max_value, free_shipping, min_spend,
        currency, expires_at, status, reference, redeemed_at, order_total, discount]
      properties:
        code: *text
        order_id: *orderIDValue
        activity_id: *id
        item_id: *itemID
        shopper_id: *shopperID
        kind: {type: string, enum: [amount, percent, free_shipping]}
        value: {<<: *count, description: "0 unless the kind is `amount`."}
        percent: *count
        max_value: {<<: *count, description: 0 for no limit.}
        free_shipping: *flag
        rehearsal: *rehearsal
        min_spend: *money
        currency: *currency
        expires_at: *timeOrNull
        status: *couponStatus
        reference: *textOrNull
        redeemed_at: *timeOrNull
        order_total: {<<: *count, nullable: true}
        discount: {<<: *count, nullable: true, description: "What comes off `order_total`, rounded down. 0 for free shipping."}
    UploadedCodes:
      type: object
      required: [added, duplicates, unused]
      properties:
        added: *count
        duplicates: {<<: *count, description: "Known already, from any sale, or repeated."}
        unused: {<<: *count, description: The item's codes that are not given out yet.}
    ChangedCoupons:
      type: object
      required: [changed]
      properties: {changed: *count}
    Event:
      type: object
      required: [id, type, at, order]
      properties:
        id: {type: string, description: Counts up from 1.}
        type:
          type: string
          enum: [order.unpaid, order.confirmed, order.cancelled, order.expired, order.refunded, order.rejected,
            payment.refund_due, coupon.redeemed, coupon.released, coupons.voided, coupons.extended, draw.completed]
        at: *time
        order:
          type: object
          nullable: true
          description: As it was at the event, and null for a payment to an unknown order.
          allOf: [{$ref: "#/components/schemas/Order"}]
        payment: {$ref: "#/components/schemas/Payment"}
        coupon: {$ref: "#/components/schemas/Coupon"}
        activity_id: *id
        item_id: *itemID
        expires_at: {<<: *time, description: What the item's coupons were extended to.}

    Role: {type: string, enum: [viewer, editor, support, checkout, owner]}
    Actor:
      type: object
      required: [name, role]
      properties:
        name: {type: string, description: "The key's, or `admin-token` or `checkout-token`."}
        role: &role {$ref: "#/components/schemas/Role"}
        key_id: *text
    Key:
      type: object
      required: [id, name, role, created_at, expires_at]
      properties: &keyFields {id: *text, name: *text, role: *role, created_at: *time, expires_at: *timeOrNull}
    IssuedKey:
      type: object
      required: [id, name, role, created_at, expires_at, token]
      properties: {<<: *keyFields, token: *text}
    LogLine:
      type: object
      required: [id, at, actor, action, target, changes, reason]
      properties:
        id: *text
        at: *time
        actor: {type: string, description: "A key's name, `admin-token` or `poll`."}
        key_id: {type: string, description: Tells apart keys of one name.}
        action:
          type: string
          enum: [activity.create, activity.copy, activity.import, activity.update, activity.pause, activity.resume, activity.end,
            activity.delete, activity.rebuild, item.upload_codes, item.void_coupons, item.extend_coupons, order.cancel, order.refund,
            order.acknowledge, order.redeem_coupon, order.release_coupon, payment.settle, shopper.block, shopper.unblock,
            shopper.erase, dead_letter.replay, dead_letter.discard, webhook.move, key.create, key.revoke]
        target:
          type: string
          description: The id of what the action's first word names. An item's is `ACTIVITY/ITEM`, and an erased shopper's the random one.
        activity_id: {type: string, description: If the change belongs to an activity.}
        currency: {type: string, description: "For an edit of an activity, the currency that it had afterwards."}
        changes:
          <<: *fieldChanges
          description: |
            `field` is a path such as `ends_at`, `items[shoe].price` or `status`. `from` and `to` are any JSON, and null where
            there is no value. A new activity gives all its terms, and a deleted one its `title`. The list may be empty.
        reason: {<<: *textOrNull, description: What staff gave with a refund or a block.}
    Erasure:
      type: object
      required: [orders, entries, accounts, dead_letters, log_lines, blocked]
      properties:
        orders: *count
        entries: *count
        accounts: *count
        dead_letters: *count
        log_lines: *count
        blocked: {<<: *flag, description: "The shopper is blocked, and the block still holds their id."}

    Audit:
      type: object
      required: [ok, in_flight, problems, not_checked, troubles]
      properties:
        ok: {<<: *flag, description: "There is no problem, and Redis and MySQL take writes."}
        troubles: {type: array, items: {$ref: "#/components/schemas/Trouble"}}
        not_checked:
          type: array
          description: The activities whose counts in Redis were not compared with their orders.
          items: {type: object, required: [activity_id, title, reason], properties: {activity_id: *text, title: *text, reason: *text}}
        in_flight: {<<: *count, description: Unstored claims and unapplied changes.}
        problems:
          type: array
          items:
            type: object
            required: [promise, detail]
            properties:
              promise: {type: string, enum: [no_oversell, no_undersell, win_kept, one_live_order, no_money_dropped, entry_kept, nobody_passed_over]}
              activity_id: *text
              item_id: *text
              detail: *text
              rejected_order_ids: {type: array, description: Up to 100 that wait to be acknowledged., items: *orderIDValue}
    Acknowledgement:
      type: object
      required: [order_id, acknowledged_at]
      properties:
        order_id: *orderIDValue
        acknowledged_at: *time
        replayed: *flag
    DeadLetter:
      type: object
      required: [id, order_ids, error, attempts, failed_at, body]
      properties:
        id: *text
        activity_id: *text
        order_ids: {type: array, items: *orderIDValue}
        error: *text
        attempts: *count
        failed_at: *time
        retry_at: {<<: *time, description: Only while it is still tried.}
        unreadable: {<<: *flag, description: Nobody knows what orders it holds.}
        body: {type: string, description: The start of the message.}
    Cluster:
      type: object
      required: [server_time, leader, catalog_version, members, servers, troubles, backlog, last_poll, demo]
      properties:
        server_time: *time
        leader: {<<: *textOrNull, description: The name of the leading coupon-sync.}
        catalog_version: *count
        members: {type: array, items: {$ref: "#/components/schemas/Member"}}
        servers:
          type: object
          description: Whether each of redis, rabbitmq, zookeeper and mysql takes the work of every member.
          additionalProperties: *flag
        troubles: {type: array, description: Empty in a healthy cluster., items: {$ref: "#/components/schemas/Trouble"}}
        backlog: {<<: *count, description: Claims that are won and not yet stored.}
        last_poll:
          type: object
          nullable: true
          description: The latest poll of the upstream coupon service.
          required: [at, ok, seen, changed, unchanged, skipped]
          properties:
            at: *time
            ok: *flag
            error: *text
            seen: *count
            changed: *count
            unchanged: *count
            skipped:
              type: array
              items:
                type: object
                required: [id, cause]
                properties:
                  id: *text
                  cause: *text
            warnings: *warnings
            missing: {type: array, items: *text, description: "Polled activities that are no longer listed, and not over."}
        demo: *flag
    Trouble:
      type: object
      required: [about, detail]
      properties:
        about: {type: string, description: "A server, a flag that differs between members, or a part such as `gates`."}
        members: {type: array, description: The names of those who have it., items: *text}
        detail: {type: string, description: "What the server said, or what is wrong."}
    Member:
      type: object
      required: [id, name, role, addr, started_at]
      properties:
        id: {type: string, description: Differs for every start of a process.}
        name: *text
        role: {type: string, enum: [node, coupon-sync, order-service]}
        addr: *text
        started_at: *time
        catalog_version: *count
        troubles: &saidByServers {type: object, description: What each server that is away or refuses work said., additionalProperties: *text}
        settings: {type: object, description: "By flag, the values that members must share. Secrets are fingerprints.", additionalProperties: *text}
        stats:
          type: object
          description: A node's running totals since its start.
          required: [at, outcomes, latency_bounds_ms, latency_counts]
          properties:
            at: *time
            outcomes: {type: object, description: Answers to claims by `won` or a refusal's code., additionalProperties: *count}
            latency_bounds_ms: {type: array, items: {type: number}}
            latency_counts: {type: array, description: "One per bound, and one for slower answers.", items: *count}
    Crowd:
      type: object
      required: [activity_id]
      properties:
        activity_id: *id
        shoppers: {type: integer, minimum: 1, maximum: 20000, default: 2000}
        seconds: {type: integer, minimum: 1, maximum: 60, default: 10, description: Over how long they arrive.}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [ok]}
        troubles: *saidByServers

    ShopActivityPage:
      <<: &page {type: object, required: [data, next]}
      properties: {data: {type: array, items: {$ref: "#/components/schemas/ShopActivity"}}, next: *next, server_time: *time}
    AdminActivityPage:
      <<: *page
      properties: {data: *adminActivities, next: *next}
    LiveClaimPage:
      <<: *page
      properties: {data: {type: array, items: {$ref: "#/components/schemas/LiveClaim"}}, next: *next}
    ShopEntryPage:
      <<: *page
      properties: {data: {type: array, items: {$ref: "#/components/schemas/ShopEntry"}}, next: *next}
    AdminEntryPage:
      <<: *page
      properties: {data: {type: array, items: {$ref: "#/components/schemas/AdminEntry"}}, next: *next}
    OrderPage:
      <<: *page
      properties: {data: {type: array, items: {$ref: "#/components/schemas/Order"}}, next: *next}
    PaymentPage:
      <<: *page
      properties: {data: {type: array, items: {$ref: "#/components/schemas/Payment"}}, next: *next}
    CouponPage:
      <<: *page
      properties: {data: {type: array, items: {$ref: "#/components/schemas/Coupon"}}, next: *next}
    DeadLetterPage:
      <<: *page
      properties: {data: {type: array, items: {$ref: "#/components/schemas/DeadLetter"}}, next: *next}
    KeyPage:
      <<: *page
      properties: {data: {type: array, items: {$ref: "#/components/schemas/Key"}}, next: *next}
    LogPage:
      <<: *page
      properties: {data: {type: array, items: {$ref: "#/components/schemas/LogLine"}}, next: *next}
    EventPage:
      <<: *page
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Event"}}
        next: {type: string, nullable: true, description: "The cursor to ask with next, also when `data` is empty. Null only at the end of `order=desc`."}
