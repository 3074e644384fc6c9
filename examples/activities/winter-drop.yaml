# Money is in minor units here: 49900 is 499.00 CNY.
id: winter-drop
title: Winter drop
starts_at: 2027-01-15T10:00:00+08:00
ends_at: 2027-01-15T11:00:00+08:00
currency: CNY
pay_within_seconds: 600
items:
  - id: c10
    title: 10元优惠券
    price: 0
    stock: 50000
    coupon:
      value: 1000
      expires_at: 2027-02-28T23:59:00+08:00
  - id: shoe-42
    title: Runner, size 42
    price: 49900
    stock: 80
    max_quantity: 2
  - id: "007"
    title: 羊毛大衣
    price: 129950
    stock: 1200
