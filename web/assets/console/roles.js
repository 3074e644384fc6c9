// Which roles are offered what. The servers decide; this only spares staff their refusals.
import { admin } from "./admin.js";

/** @import { Role } from "./types.js" */

/**
 * Whatever is not here is for reading, and for every role that can sign in.
 * @satisfies {Record<string, Role[]>}
 */
const rolesOf = {
  changeSales: ["editor", "owner"],
  changeCoupons: ["editor", "owner"],
  closeOrders: ["support", "owner"],
  settleRefunds: ["support", "owner"],
  blockShoppers: ["support", "owner"],
  eraseShoppers: ["owner"],
  handleDeadLetters: ["owner"],
  moveWebhook: ["owner"],
  manageKeys: ["owner"],
  readLog: ["owner"],
};

/** @typedef {keyof typeof rolesOf} Ability */

/**
 * Until the role is known, only reading is offered.
 * @param {Ability} [ability] none stands for reading
 */
export const may = (ability) => !ability || rolesOf[ability].some((role) => role === admin.me?.role);
