// The words that the shop and the console share.
import { chinese } from "./language.js";

const english = {
  close: "Close",
  back: "Go back",
  loading: "Loading…",
  navigation: "Main",
  signIn: "Sign in",
  signOut: "Sign out",
  free: "Free",
  states: {
    upcoming: "Upcoming",
    open: "On sale",
    all_held: "All reserved",
    sold_out: "Sold out",
    between_releases: "Between rounds",
    early_access: "Early access",
    entering: "Taking entries",
    drawing: "Drawing",
    paused: "Paused",
    ended: "Ended",
  },
  statuses: {
    queued: "Queued",
    unpaid: "Unpaid",
    confirmed: "Confirmed",
    cancelled: "Cancelled",
    expired: "Expired",
    refunded: "Refunded",
    rejected: "Rejected",
  },
  couponStatuses: { active: "Ready to use", redeemed: "Used", expired: "Expired", void: "Void" },
};

/** @type {typeof english} */
const simplifiedChinese = {
  close: "关闭",
  back: "返回",
  loading: "加载中…",
  navigation: "主导航",
  signIn: "登录",
  signOut: "退出登录",
  free: "免费",
  states: {
    upcoming: "即将开始",
    open: "抢购中",
    all_held: "已被锁定",
    sold_out: "已售罄",
    between_releases: "等待下一轮",
    early_access: "提前购",
    entering: "报名中",
    drawing: "抽签中",
    paused: "已暂停",
    ended: "已结束",
  },
  statuses: {
    queued: "排队中",
    unpaid: "待支付",
    confirmed: "已确认",
    cancelled: "已取消",
    expired: "已过期",
    refunded: "已退款",
    rejected: "已驳回",
  },
  couponStatuses: { active: "可使用", redeemed: "已使用", expired: "已过期", void: "已作废" },
};

export const common = chinese ? simplifiedChinese : english;
