// The API's replies, as far as the pages read them. The Go types in internal/core/sale are the source.

export interface Page<T> {
  data: T[];
  next: string | null;
}

export interface ProblemDocument {
  code?: string;
  detail?: string;
  state?: string;
  order_id?: string;
  entry_id?: string;
  remaining?: number;
  errors?: BadCell[];
}

export type State = "upcoming" | "open" | "all_held" | "sold_out" | "paused" | "ended";
export type Status = "queued" | "unpaid" | "confirmed" | "cancelled" | "expired" | "refunded" | "rejected";

export interface Header {
  title: string;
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
  coupon?: { value: number; expires_at?: string };
  enabled?: boolean;
}

export interface Definition extends Header {
  items: Item[];
}

export interface ShopItem extends Item {
  remaining: number;
  state: State;
  claim_url?: string;
}
export interface ShopActivity extends Header {
  id: string;
  state: State;
  items: ShopItem[];
  server_time: string;
}
export interface Shop {
  demo: boolean;
  accounts: boolean;
  login_url?: string;
  pay_url?: string;
}
export interface Captcha {
  id: string;
  image: string;
}
export interface Holder {
  item_id: string;
  order_id: string;
  quantity: number;
}

export interface Order {
  id: string;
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
  coupon_code: string | null;
  coupon_value: number | null;
  coupon_expires_at: string | null;
  redeemed_at: string | null;
  server_time?: string;
}

export interface Counts {
  available: number;
  held: number;
  sold: number;
}
export interface AdminItem extends Item, Counts {
  state: State;
  paused: boolean;
}
export interface AdminActivity extends Header {
  id: string;
  items: AdminItem[];
  state: State;
  paused: boolean;
  archived_at?: string;
  source: "push" | "poll";
  upstream?: { missing_since: string | null; error: string | null; warnings?: Warning[] };
}
export interface Turnout {
  answers: Record<string, number>;
  visitors: number;
}
export interface ItemDemand extends Turnout {
  id: string;
  sold_out_at: string | null;
}
export interface Demand {
  activity_id: string;
  items: ItemDemand[];
  total: Turnout;
}
export interface Webhook {
  configured: boolean;
  delivered: string;
  latest: string;
  behind: number;
  waiting_since: string | null;
  error: string | null;
}

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
export interface FieldChange {
  field: string;
  from: Json;
  to: Json;
}
export interface Change {
  id: string;
  action: "create" | "update" | "unchanged";
  fields: FieldChange[] | null;
}
export interface ImportResult extends Page<AdminActivity> {
  changes: Change[];
  warnings: Warning[];
}

export interface Warning {
  code: string;
  activity_id?: string;
  detail: string;
}

export interface BadCell {
  sheet?: string;
  row: number;
  column: string;
  detail: string;
}

export interface ClaimStats {
  at: string;
  outcomes: Record<string, number> | null;
  latency_bounds_ms: number[];
  latency_counts: number[];
}
export interface Member {
  id: string;
  name: string;
  role: string;
  addr: string;
  started_at: string;
  catalog_version?: number;
  stats?: ClaimStats;
}
export interface Poll {
  at: string;
  ok: boolean;
  error?: string;
  seen: number;
  changed: number;
  skipped: { id: string; cause: string }[] | null;
  warnings?: Warning[];
  missing?: string[];
}
export interface Trouble {
  about: string;
  members?: string[];
  detail: string;
}
export interface Cluster {
  server_time: string;
  leader: string | null;
  catalog_version: number;
  members: Member[];
  servers: Record<string, boolean>;
  troubles: Trouble[];
  backlog: number;
  last_poll: Poll | null;
  demo: boolean;
}

export interface RefundDue {
  payment_id: string;
  order_id: string;
  amount: number;
  currency: string;
  reason: string;
  settled_at: string | null;
}
export interface DeadLetter {
  id: string;
  activity_id?: string;
  order_ids: string[] | null;
  unreadable: boolean;
  error: string;
  attempts: number;
  failed_at: string;
}
export interface Audit {
  ok: boolean;
  in_flight: number;
  problems: {
    promise: string;
    activity_id?: string;
    item_id?: string;
    detail: string;
    rejected_order_ids?: string[];
  }[];
  not_checked: { activity_id: string; title: string; reason: string }[];
  troubles: Trouble[];
}
