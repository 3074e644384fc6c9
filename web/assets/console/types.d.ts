// The replies that only admins read.
import type { Entry, Header, Item, Order, Page, State } from "../shared/types.js";

export type { Page };

export type Role = "viewer" | "editor" | "support" | "checkout" | "owner";
export interface Actor {
  name: string;
  role: Role;
  key_id?: string;
}
export interface Key {
  id: string;
  name: string;
  role: Role;
  created_at: string;
  expires_at: string | null;
}

export interface LogLine {
  id: string;
  at: string;
  actor: string;
  action: string;
  target: string;
  activity_id?: string;
  currency?: string;
  changes: FieldChange[];
  reason: string | null;
}
export interface Erasure {
  orders: number;
  entries: number;
  accounts: number;
  dead_letters: number;
  log_lines: number;
  blocked: boolean;
}
export interface Repeatable {
  already_done?: { by: string; at: string };
}

export interface AdminOrder extends Order {
  restocked: boolean;
  refund_reason?: string;
  extra_amount?: number;
}
export interface AdminEntry extends Omit<Entry, "position"> {
  shopper_id: string;
  entered_at: string;
}
export interface Block {
  shopper_id: string;
  reason: string;
  blocked_at: string;
}

export interface Counts {
  available: number;
  held: number;
  sold: number;
}
export interface AdminItem extends Item, Counts {
  /** The page's own mark: it is gone, and only keeps its place. */
  unlisted?: boolean;
  state: State;
  entries?: Record<string, { count: number; units: number }>;
  paused: boolean;
  pool?: string;
  next_release_at?: string;
  unused_codes?: number;
}
export interface AdminPool extends Counts {
  id: string;
  stock: number;
}
export interface AdminActivity extends Header {
  /** The page's own mark: it is gone, and only keeps its place. */
  unlisted?: boolean;
  id: string;
  items: AdminItem[];
  state: State;
  paused: boolean;
  pools?: AdminPool[];
  has_orders: boolean;
  ended_at?: string;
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
export interface ItemReport {
  id: string;
  title: string;
  orders: Record<string, number>;
  units_sold: number;
  revenue: number;
  refunded_amount: number;
  coupons_issued: number;
  coupons_redeemed: number;
  discount_given: number;
  redeemed_order_total: number;
}
export interface Report {
  currency: string;
  items: ItemReport[];
  total: Omit<ItemReport, "id" | "title">;
  timeline: { step_seconds: number; points: { at: string; claims: number; sales: number }[] };
}
export interface Webhook {
  configured: boolean;
  delivered: string;
  latest: string;
  behind: number;
  waiting_since: string | null;
  error: string | null;
}

export type Json = string | number | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };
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
  activity_id?: string;
  shopper_id?: string;
  received_at: string;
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
  retry_at?: string;
  body: string;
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
