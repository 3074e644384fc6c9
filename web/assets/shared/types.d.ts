// The API's replies, as far as the pages read them. The Go types in internal/core/sale are the source.

export interface Page<T> {
  data: T[];
  next: string | null;
}

export interface ProblemDocument {
  code?: string;
  detail?: string;
  state?: string;
  reason?: string;
  order_id?: string;
  entry_id?: string;
  remaining?: number;
  errors?: BadCell[];
}

export interface BadCell {
  sheet?: string;
  row: number;
  column: string;
  detail: string;
}

export type State =
  | "upcoming"
  | "open"
  | "all_held"
  | "sold_out"
  | "between_releases"
  | "early_access"
  | "entering"
  | "drawing"
  | "paused"
  | "ended";
export type Status = "queued" | "unpaid" | "confirmed" | "cancelled" | "expired" | "refunded" | "rejected";

export interface Header {
  title: string;
  rehearsal?: boolean;
  description?: string;
  image_url?: string;
  starts_at: string;
  ends_at: string;
  visible_from?: string;
  currency: string;
  pay_within_seconds: number;
  grace_seconds: number;
  limit_scope: string;
  challenge: string;
  enabled?: boolean;
  max_per_shopper?: number;
  audience?: Audience;
  early_access?: { starts_at: string; audience: Audience };
  draw?: { opens_at: string };
  waitlist?: boolean;
  offer_seconds?: number;
}

export interface Audience {
  claim: string;
  /** Only admins see it. */
  any_of?: string[];
  label?: string;
}

export interface CouponTerms {
  value?: number;
  percent?: number;
  max_value?: number;
  free_shipping?: boolean;
  min_spend?: number;
  valid_for_seconds?: number;
  expires_at?: string;
  per?: string;
  codes?: string;
}

export interface Item {
  id: string;
  title: string;
  description?: string;
  image_url?: string;
  price: number;
  stock: number;
  max_quantity: number;
  overbook: number;
  coupon?: CouponTerms;
  pool?: string;
  max_per_shopper?: number;
  audience?: Audience;
  enabled?: boolean;
}

export interface ShopItem extends Item {
  /** The page's own mark, on an item that only keeps its place. */
  unlisted?: boolean;
  remaining: number;
  state: State;
  claim_url?: string;
  entry_url?: string;
  waiting?: number;
  next_release_at?: string;
}
export interface ShopActivity extends Header {
  /** The page's own mark, on a sale that only keeps its place. */
  unlisted?: boolean;
  id: string;
  state: State;
  items: ShopItem[];
  item_count: number;
  server_time: string;
}
export interface Shop {
  demo: boolean;
  accounts: boolean;
  login_url?: string;
  pay_url?: string;
  name?: string;
  logo_url?: string;
  shopper_id?: string | null;
}
export interface Captcha {
  id: string;
  image: string;
}
export interface LiveClaim {
  item_id: string;
  order_id: string;
  quantity: number;
}
export interface Eligibility {
  early_access: boolean;
  items: { item_id: string; eligible: boolean; reason?: string; remaining: number | null }[];
}

export interface Entry {
  entry_id: string;
  item_id: string;
  quantity: number;
  price: number;
  status: "waiting" | "won" | "withdrawn" | "skipped" | "lost";
  reason: string | null;
  position: number | null;
  order_id: string | null;
}
export interface DrawRecord {
  rehearsal?: boolean;
  activity_id: string;
  state: "entering" | "sealed" | "drawn";
  commitment: string;
  beacon: { chain: string; round?: number; due_at?: string; signature?: string; randomness?: string } | null;
  entries?: number;
  entries_sha256?: string;
  sealed_at?: string;
  secret?: string;
  seed?: string;
  drawn_at?: string;
  delay?: string;
}

export interface IssuedCoupon {
  code: string;
  status: string;
  expires_at: string | null;
}

export interface Order {
  id: string;
  rehearsal?: boolean;
  activity_id: string;
  item_id: string;
  shopper_id: string;
  quantity: number;
  amount: number;
  currency: string;
  status: Status;
  live: boolean;
  claimed_at: string;
  pay_by: string | null;
  payment_id: string | null;
  closed_by: string | null;
  activity_title?: string;
  item_title?: string;
  refund_due?: number;
  refund_due_currency?: string;
  coupon_terms: CouponTerms | null;
  coupons: IssuedCoupon[];
  coupon_code: string | null;
  coupon_value: number | null;
  coupon_expires_at: string | null;
  redeemed_at: string | null;
  server_time?: string;
}
