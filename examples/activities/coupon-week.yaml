# Three kinds of coupon, 50 of each at 10:00, 14:00 and 20:00 for seven days, and three a person in all.
id: coupon-week
title: Coupon week
starts_at: 2027-01-11T10:00:00+08:00
ends_at: 2027-01-18T00:00:00+08:00
currency: CNY
max_per_shopper: 3
items:
  - id: c5
    title: 5 off
    price: 0
    stock: 1050
    coupon: {value: 500}
    releases: &rounds [
      {at: 2027-01-11T10:00:00+08:00, units: 50}, {at: 2027-01-11T14:00:00+08:00, units: 50}, {at: 2027-01-11T20:00:00+08:00, units: 50},
      {at: 2027-01-12T10:00:00+08:00, units: 50}, {at: 2027-01-12T14:00:00+08:00, units: 50}, {at: 2027-01-12T20:00:00+08:00, units: 50},
      {at: 2027-01-13T10:00:00+08:00, units: 50}, {at: 2027-01-13T14:00:00+08:00, units: 50}, {at: 2027-01-13T20:00:00+08:00, units: 50},
      {at: 2027-01-14T10:00:00+08:00, units: 50}, {at: 2027-01-14T14:00:00+08:00, units: 50}, {at: 2027-01-14T20:00:00+08:00, units: 50},
      {at: 2027-01-15T10:00:00+08:00, units: 50}, {at: 2027-01-15T14:00:00+08:00, units: 50}, {at: 2027-01-15T20:00:00+08:00, units: 50},
      {at: 2027-01-16T10:00:00+08:00, units: 50}, {at: 2027-01-16T14:00:00+08:00, units: 50}, {at: 2027-01-16T20:00:00+08:00, units: 50},
      {at: 2027-01-17T10:00:00+08:00, units: 50}, {at: 2027-01-17T14:00:00+08:00, units: 50}, {at: 2027-01-17T20:00:00+08:00, units: 50}]
  - {id: c20, title: 20 off, price: 0, stock: 1050, coupon: {value: 2000}, releases: *rounds}
  - {id: c50, title: 50 off, price: 0, stock: 1050, coupon: {value: 5000}, releases: *rounds}
