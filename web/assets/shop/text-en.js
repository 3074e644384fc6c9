export const english = {
  shopName: "Flash sale",
  sales: "Sales",
  myOrders: "My orders",
  myCoupons: "My coupons",
  demoShop: "This is a demo shop: no money changes hands.",
  openConsole: "Open the console",
  betweenSentences: " ",
  readMore: "Read more",
  readLess: "Show less",
  allSales: "All sales",
  rehearsal: "Rehearsal",
  rehearsalHint: "This is only practice: nothing is delivered, and coupons can’t be used.",
  notUsable: "Not usable",
  browse: "See what’s on sale",
  noSales: "No sales right now",
  noSalesHint: "New sales appear here by themselves, so there is no need to reload.",
  noSuchSale: "This sale isn’t here",
  noSuchSaleHint: "It may be over, or not announced yet.",
  unreachable: "We can’t reach the shop",
  retrying: "Check your connection. This page keeps trying by itself.",
  retryingOurFault: "The trouble is on our side. This page keeps trying by itself.",
  stale: "Reconnecting… This page may be out of date.",

  startsIn: "Starts in",
  endsIn: "Ends in",
  over: "Over",
  nextRound: "Next round in",
  earlyAccessIn: "Your early access in",
  opensToAllIn: "Open to all in",
  entriesOpenIn: "Entries open in",
  drawIn: "Draw in",
  units: { days: "days", hours: "hrs", minutes: "min", seconds: "sec" },
  oneOrderPerItem: "One order per shopper for each item",
  oneOrderPerSale: "One order per shopper",
  /** @param {number} count */
  allItems: (count) => `See all ${count} items`,
  /** @param {string} count */
  left: (count) => `${count} left`,
  /** @param {string} span */
  payWithin: (span) => `Pay within ${span}`,
  /** @param {string} span */
  offerWithin: (span) => `Winners from the line pay within ${span}`,
  /** @param {number} units */
  perShopper: (units) => `Up to ${units} per shopper`,
  /** @param {number} units */
  perShopperInAll: (units) => `Up to ${units} per shopper in all`,
  /** @param {string} [group] */
  onlyFor: (group) => `Only for ${group ?? "selected shoppers"}`,
  /**
   * @param {string | undefined} group
   * @param {string} time
   */
  earlyAccess: (group, time) => `Early access for ${group ?? "selected shoppers"} from ${time}`,
  firstToPay: "More can be reserved than there are: the first to pay get it.",

  /** @param {string} amount */
  amountOff: (amount) => `${amount} off`,
  /** @param {number} percent */
  percentOff: (percent) => `${percent}% off`,
  freeShipping: "Free shipping",
  /**
   * @param {string} benefit
   * @param {string} least
   * @param {string} most
   */
  couponBenefit: (benefit, least, most) =>
    `${benefit}${least && ` when you spend ${least} or more`}${most && `, at most ${most}`}.`,
  /**
   * @param {string} span
   * @param {string} until
   */
  couponValidity: (span, until) =>
    span
      ? `Valid for ${span} once it is yours${until && `, and until ${until} at the latest`}.`
      : until
        ? `Valid until ${until}.`
        : "No expiry date.",
  couponPerUnit: "A code for each one.",
  couponPerOrder: "One code per order, whatever the quantity.",
  coupon: "Coupon",

  claim: "Claim now",
  notYet: "Starts soon",
  limitReached: "Limit reached",
  claimMore: "Claim more",
  claimEarly: "Claim early",
  getReady: "Get ready",
  notEligible: "Not eligible",
  checkingShort: "Checking…",
  allHeldHint: "Unpaid ones may come back soon.",
  ineligible: { audience: "Your account isn’t in this group.", blocked: "The shop has blocked your account." },
  earlyForYou: "You have early access.",
  earlyNotForYou: "Your account has no early access.",
  /** @param {number} units */
  mayTake: (units) => `You may take ${units}.`,
  /** @param {number} units */
  mayTakeMore: (units) => `You may take ${units} more.`,
  /** @param {string} count */
  onlyLeft: (count) => `Only ${count} left now.`,
  /** @param {string} left */
  nextRoundIn: (left) => `Next round in ${left}`,
  /** @param {string} time */
  nextRoundAt: (time) => `Next round: ${time}`,
  viewSale: "View the sale",
  viewOrder: "View my order",
  quantity: "Quantity",
  fewer: "One fewer",
  more: "One more",
  /** @param {number} quantity */
  times: (quantity) => `Quantity: ${quantity}`,

  captchaQuestion: "What is the result?",
  captchaHint: "A two-digit number, plus or minus one digit.",
  captchaAlt: "Captcha: a picture of a sum to work out. If you cannot see it, please ask the shop for help.",
  anotherCaptcha: "New picture",
  claimAtOpening: "Claim when it opens",
  ready: "You’re ready",
  readyHint: "Keep this open, and your claim goes out the moment it opens.",
  sending: { claim: "Claiming…", entry: "Entering…" },
  checking: "Checking your claim…",
  checkingHint: "We didn’t get a clear answer, so we’re finding out whether you won. You can’t be charged twice.",
  queued: "Your order is in the queue",
  queuedHint: "It’s reserved for you. You can close this and find it under My orders.",
  reserved: "It’s reserved for you. The details will show here shortly.",
  won: "You got it! Pay to keep it.",
  yours: "It’s yours!",
  alreadyYours: "You already have this order.",
  notThisTime: "Not this time",
  tryAgain: "Try again",
  keepShopping: "Keep shopping",
  /**
   * @param {string} title
   * @param {string} news
   */
  about: (title, news) => `${title}: ${news}`,
  /** @param {number} units */
  tooMany: (units) => `That is over your limit. You may take ${units} more.`,
  refusalDetails: {
    all_held: "Other shoppers have reserved them all. Any that aren’t paid for will come back.",
    between_releases: "This round has run out. More come in the next one.",
    drawing: "The draw is being held. Whatever it leaves goes on sale afterwards.",
    audience:
      "This is only for a group of shoppers that your account isn’t in. If you have just joined it, sign in again.",
    blocked: "The shop has blocked your account from its sales. Please contact the shop.",
  },
  refusals: {
    sold_out: "Sorry, this item has sold out.",
    limit_reached: "You have reached the limit for one shopper.",
    not_eligible: "Your account can’t take part in this.",
    already_entered: "You have already entered.",
    entries_closed: "Entries aren’t being taken for this now.",
    in_stock: "It’s on sale right now, so there is no need to wait.",
    captcha_expired: "That picture was a minute old, so here is a new question.",
    insufficient_stock: "There aren’t that many left. Try a smaller quantity.",
    already_claimed: "You have already claimed this.",
    price_changed: "The price has just changed. Check the new price before you try again.",
    not_started: "The sale hasn’t started for you yet.",
    ended: "The sale has ended.",
    paused: "The shop has paused this sale. Please check back soon.",
    wrong_code: "This page was out of date and has been refreshed. Please try again.",
    captcha_failed: "That answer was wrong or came too late. Here is a new question.",
    rate_limited: "That was a little too fast. Wait a second, then try again.",
    not_won: "Your claim didn’t go through, and nothing was reserved. You can try again.",
    order_queued: "Your order is still being stored. Try again in a moment.",
    conflict: "This has changed in the meantime.",
    invalid: "The sale’s terms have changed. Check the quantity and try again.",
    not_found: "This is no longer on offer.",
    unauthorized: "Please sign in again.",
    forbidden: "The shop didn’t accept this request. Reload the page and try again.",
    unavailable: "The shop can’t answer just now. Please try again in a moment.",
    no_answer: "We couldn’t reach the shop. Check your connection and try again.",
    internal: "Something went wrong on our side. Please try again.",
  },

  orderNumber: "Order number",
  claimedAt: "Claimed",
  timeToPay: "Time left to pay",
  timeToPayAtMost: "Time left, at most",
  timeIsUp: "The time to pay is up.",
  /** @param {string} amount */
  pay: (amount) => `Pay ${amount}`,
  awaitingPayment: "Waiting for your payment",
  awaitingPaymentHint: "If you have paid, don’t pay again: this page updates by itself.",
  notPaid: "I haven’t paid",
  ifYouPaid: "If you did pay, your refund shows here once the payment reaches the shop.",
  /** @param {string} amount */
  refundDue: (amount) => `The shop owes you a refund of ${amount}, for a payment that this order couldn’t use.`,
  paidBeforeCancel: "This order had already been paid, so it wasn’t cancelled. Ask the shop if you want a refund.",
  demoPayment: "Demo payment: no money is taken.",
  payElsewhere: "Pay at the shop’s checkout, quoting the order number.",
  cancelOrder: "Cancel order",
  cancelQuestion: "Cancel this order?",
  cancelHint: "It goes back on sale at once, and someone else may claim it.",
  overbooked: "Other shoppers paid first, so this order was cancelled.",
  endings: {
    cancelled: "This order was cancelled.",
    expired: "This order wasn’t paid in time.",
    refunded: "This order was refunded.",
    rejected: "Sorry, the shop couldn’t fill this order. You owe nothing.",
  },
  noOrders: "No orders yet",
  noOrdersHint: "Whatever you win shows up here.",
  noCoupons: "No coupons yet",
  noCouponsHint: "Coupons that you win are kept here, ready for checkout.",
  couponCode: "Coupon code",
  /** @param {string} time */
  validUntil: (time) => `Valid until ${time}`,
  neverExpires: "No expiry date",
  copy: "Copy",
  copied: "Copied",

  byDraw: "Decided by a draw, not by speed.",
  /** @param {string} time */
  byDrawHint: (time) => `Every entry made before ${time} has the same chance, however early or fast.`,
  entriesSoon: "Entries open soon",
  enterDraw: "Enter the draw",
  joinLine: "Join the waiting list",
  enter: "Enter",
  noHurry: "No hurry: early gains nothing.",
  enteredElsewhere: "Entered for another",
  viewEntry: "View my entry",
  /**
   * @param {string} entries
   * @param {string} units
   */
  enteredFor: (entries, units) => `${entries} entered · ${units} to win`,
  /** @param {string} count */
  waiting: (count) => `${count} in line`,
  entered: "You’re in!",
  inLineHeadline: "You’re on the waiting list",
  myEntries: "My entries",
  entryNumber: "Entry number",
  inDraw: "In the draw",
  /** @param {string} time */
  inDrawHint: (time) =>
    `The draw is at ${time}. When you entered makes no difference. You needn’t stay: if you win, your order is under My orders, to be paid in time.`,
  beingDrawn: "Drawing now",
  beingDrawnHint: "Your result will appear here by itself.",
  drawDelayed: "The draw is waiting for its public random number, which is late. Your entry is safe.",
  inLine: "In line",
  /** @param {string} place */
  placeInLine: (place) => `Number ${place} in line`,
  inLineHint:
    "There aren’t enough for you yet. Any that come back go to the line in order, and your order then appears by itself.",
  /** @param {string} title */
  entryWonNews: (title) => `You won ${title}! It’s under My orders.`,
  entryEndings: {
    withdrawn: "You withdrew this entry.",
    lost: "The sale ended before your turn came.",
    blocked: "Your turn came, but the shop had blocked your account.",
    limit_reached: "Your turn came, but you had reached the limit for one shopper.",
  },
  withdraw: "Withdraw",
  withdrawQuestion: "Withdraw this entry?",
  withdrawFromDrawHint: "You can enter again until the draw, with the same chance.",
  withdrawFromLineHint: "You lose your place in line for good.",

  noSuchDraw: "This draw isn’t here",
  noSuchDrawHint: "The sale may have no draw, or not be announced yet.",
  drawToCome: "The draw is still to come",
  drawToComeHint:
    "The shop has locked in a secret number and published its fingerprint, which this browser has now noted. After the draw, this page repeats every sum.",
  drawSealed: "The list of entries is sealed",
  drawSealedHint:
    "This browser has noted the list’s fingerprint, and will compare it after the draw. This page goes on by itself.",
  drawDone: "The draw has been held",
  drawServing: "The winners’ orders are being made. This page then goes on by itself.",
  checkNeedsHTTPS: "A browser can do the sums only on a page that is served over HTTPS. Use the command below instead.",
  /**
   * @param {string} entries
   * @param {string} megabytes
   */
  downloadSize: (entries, megabytes) => `Checking its ${entries} entries downloads about ${megabytes} MB.`,
  startCheck: "Repeat the sums",
  summing: "Repeating the sums in your browser…",
  sumsAgree: "Every sum agrees",
  sumsDisagree: "This draw does not add up",
  sumsDisagreeHint:
    "What the shop published fails the checks marked below. Save this page, and ask the shop to explain.",
  /**
   * @param {string} entries
   * @param {string} won
   * @param {string} skipped
   */
  drawTally: (entries, won, skipped) => `Entries: ${entries}. Won so far: ${won}. Skipped: ${skipped}.`,
  /**
   * @param {string} id
   * @param {string} rank
   * @param {string} entries
   */
  ownRank: (id, rank, entries) => `Your entry ${id} was drawn as number ${rank} of ${entries}.`,
  /** @param {string} id */
  notInList: (id) =>
    `Your entry ${id} is not in the list, which holds only those that were waiting when entries closed.`,
  notSo: "Not so: ",
  sums: {
    secret: "The secret that was revealed matches its fingerprint.",
    sameSecret: "That is the fingerprint which this browser saw while entries were open.",
    list: "The list of entries matches its fingerprint and its count.",
    sameList: "That is the list which this browser saw sealed before the draw.",
    listed: "Your entry is in the list, as you made it.",
    randomness: "The public random number follows from the beacon’s signature.",
    seed: "The seed follows from the secret, the list and any public random number.",
    order: "Every entry stands once, in the order that the seed gives.",
    served: "Nobody was passed over for a later entry that wanted as many.",
  },
  proves: "What agreeing sums prove",
  provesOrder:
    "The order follows from the published numbers and the list alone. Entering early or fast had no bearing on it.",
  provesService: "By the published results, the winners were taken in that order.",
  provesSecret: "The shop did not change its secret after this browser first saw its fingerprint.",
  provesList:
    "By your device’s clock, the list was fixed before the public random number was due, so nobody could add entries to suit the result.",
  provesNot: "What they don’t prove",
  noBeacon:
    "This draw uses no public random number. Someone who knew the secret could have added entries until the result suited them.",
  notWitnessed:
    "That the list was sealed before the public random number was known. That is the shop’s word, unless this browser sees the sealed list in time.",
  signatureUnchecked:
    "That the signature is really the beacon’s. This page doesn’t check that; the command below does.",
  unknownBeacon:
    "That the beacon is independent of the shop. It isn’t drand’s public one, and this page doesn’t check its signature.",
  manyAccounts:
    "That each entry is a different person. No draw can tell one person with many accounts from many people.",
  shopsWord: "That skipped and withdrawn entries really were so, or that winners got their goods.",
  checkElsewhere: "This page comes from the shop too. To check without it, run:",
  drawRecord: "The published record",

  accountShort: "Account",
  account: "Your account",
  /** @param {string} name */
  signedInAs: (name) => `Signed in as ${name}`,
  signInFirst: "You’re not signed in",
  signInFirstHint: "Sign in to see your orders and coupons.",
  loginExpired: "Your login has expired. Please sign in again.",
  createAccount: "Create account",
  newHere: "New here? Create an account",
  haveAccount: "Have an account? Sign in",
  username: "Username",
  usernameHint: "3 to 64 characters",
  password: "Password",
  passwordHint: "At least 8 characters",
  shopLogin: "Continue to the shop’s login",
  shopLoginHint: "Sign in with your usual shop account. You’ll come straight back here.",
  openFromShop: "Sign in on the shop’s website or app, and open this page from there.",
  accountRefusals: {
    unauthorized: "The username or password is wrong.",
    conflict: "That username is taken. Choose another, or sign in.",
    invalid: "A username needs 3 to 64 visible characters, and a password 8 to 256.",
    too_large: "That username or password is too long.",
    rate_limited: "Too many tries. Wait half a minute, then try again.",
  },
};
