// Package sale holds the domain types and their rules. It does no I/O.
//
// An activity is a sale with a start and an end. It offers items, which
// shoppers claim; a won claim becomes an order. A unit is available, held
// (queued or unpaid) or sold (confirmed, or refunded without restock).
package sale
