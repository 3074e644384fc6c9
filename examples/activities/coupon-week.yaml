# Three kinds of coupon, 50 of each at 10:00, 14:00 and 20:00 for seven days, and three a person in all.
id: coupon-week
title: Coupon week
starts_at: 2027-01-11T10:00:00+08:00
ends_at: 2027-01-18T00:00:00+08:00
currency: CNY
max_per_shopper: 3
items:
  - id: twenty
    title: 20 off 199
    price: 0
    stock: 1050
    coupon: {value: 2000, min_spend: 19900, valid_for_seconds: 604800}
    releases: &rounds [
      {at: 2027-01-11T10:00:00+08:00, units: 50}, {at: 2027-01-11T14:00:00+08:00, units: 50}, {at: 2027-01-11T20:00:00+08:00, units: 50},
      {at: 2027-01-12T10:00:00+08:00, units: 50}, {at: 2027-01-12T14:00:00+08:00, units: 50}, {at: 2027-01-12T20:00:00+08:00, units: 50},
      {at: 2027-01-13T10:00:00+08:00, units: 50}, {at: 2027-01-13T14:00:00+08:00, units: 50}, {at: 2027-01-13T20:00:00+08:00, units: 50},
      {at: 2027-01-14T10:00:00+08:00, units: 50}, {at: 2027-01-14T14:00:00+08:00, units: 50}, {at: 2027-01-14T20:00:00+08:00, units: 50},
      {at: 2027-01-15T10:00:00+08:00, units: 50}, {at: 2027-01-15T14:00:00+08:00, units: 50}, {at: 2027-01-15T20:00:00+08:00, units: 50},
      {at: 2027-01-16T10:00:00+08:00, units: 50}, {at: 2027-01-16T14:00:00+08:00, units: 50}, {at: 2027-01-16T20:00:00+08:00, units: 50},
      {at: 2027-01-17T10:00:00+08:00, units: 50}, {at: 2027-01-17T14:00:00+08:00, units: 50}, {at: 2027-01-17T20:00:00+08:00, units: 50}]
  - id: fifteen
    title: 15% off, at most 50
    price: 0
    stock: 1050
    coupon: {percent: 15, max_value: 5000, valid_for_seconds: 604800}
    releases: *rounds
  - id: shipping
    title: Free shipping
    price: 0
    stock: 1050
    coupon: {free_shipping: true, valid_for_seconds: 604800}
    releases: *rounds
