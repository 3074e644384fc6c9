# 300 pairs in 16 variants, one a person, by a draw. Entries are taken for a day, and entering early gains
# nothing. A winner has half an hour to pay; then the pair goes to the next in line.
id: sneaker-drop
title: Court Classic, anniversary edition
draw: {opens_at: 2027-01-09T10:00:00+08:00}
starts_at: 2027-01-10T10:00:00+08:00
ends_at: 2027-01-12T10:00:00+08:00
waitlist: true
offer_seconds: 1800
currency: CNY
limit_scope: activity
items:
  - {id: white-36, title: "White, size 36", price: 129900, stock: 10}
  - {id: white-37, title: "White, size 37", price: 129900, stock: 15}
  - {id: white-38, title: "White, size 38", price: 129900, stock: 20}
  - {id: white-39, title: "White, size 39", price: 129900, stock: 20}
  - {id: white-40, title: "White, size 40", price: 129900, stock: 25}
  - {id: white-41, title: "White, size 41", price: 129900, stock: 25}
  - {id: white-42, title: "White, size 42", price: 129900, stock: 20}
  - {id: white-43, title: "White, size 43", price: 129900, stock: 15}
  - {id: black-36, title: "Black, size 36", price: 129900, stock: 10}
  - {id: black-37, title: "Black, size 37", price: 129900, stock: 15}
  - {id: black-38, title: "Black, size 38", price: 129900, stock: 20}
  - {id: black-39, title: "Black, size 39", price: 129900, stock: 20}
  - {id: black-40, title: "Black, size 40", price: 129900, stock: 25}
  - {id: black-41, title: "Black, size 41", price: 129900, stock: 25}
  - {id: black-42, title: "Black, size 42", price: 129900, stock: 20}
  - {id: black-43, title: "Black, size 43", price: 129900, stock: 15}
