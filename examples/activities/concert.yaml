# 1,000 seats at two prices, at most 300 of them for students, and four a person.
# Members start half an hour early: `flashsale token ann --claim tier=member` makes one.
id: concert
title: New Year concert
starts_at: 2027-01-10T10:00:00+08:00
ends_at: 2027-01-17T10:00:00+08:00
currency: CNY
early_access:
  starts_at: 2027-01-10T09:30:00+08:00
  audience: {claim: tier, any_of: [member], label: Members}
max_per_shopper: 4
pools:
  - {id: hall, stock: 1000}
items:
  - {id: adult, title: Adult, pool: hall, price: 6000, max_quantity: 4}
  - {id: student, title: Student, pool: hall, stock: 300, price: 3000, max_quantity: 4}
