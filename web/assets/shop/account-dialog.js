// Signing up, in and out.
import { dialog } from "../shared/dialog.js";
import { asProblem } from "../shared/http.js";
import { wordFor } from "../shared/language.js";
import { common } from "../shared/text.js";
import { h, p, redraw } from "../shared/view.js";
import { button, field, form, notice, submitButton } from "../shared/widgets.js";
import { notKnown } from "./not-known.js";
import { leaveForLogin, session, sessionEvents, sessionPoller, signIn, signOut } from "./session.js";
import { explain, t } from "./text.js";
import { postponeWish } from "./wishes.js";

/** @type {{creating: boolean, busy: boolean, error: string} | null} */
let state = null;

/** @param {import("./wishes.js").Wish | null} wish what goes on once the shopper has signed in */
export function askToSignIn(wish) {
  postponeWish(wish);
  state ??= { creating: false, busy: false, error: "" };
  redraw();
}

export const openAccountDialog = () => askToSignIn(null);

sessionEvents.addEventListener("change", () => {
  state = null;
  if (session.expired) openAccountDialog();
});

function dismiss() {
  postponeWish(null);
  state = null;
  redraw();
}

export const shopperName = () => session.shopperId?.replace(/^local:/, "") ?? "";

/** @param {() => Promise<void>} action */
async function attempt(action) {
  const current = state;
  if (!current) return;
  Object.assign(current, { busy: true, error: "" });
  redraw();
  try {
    await action();
  } catch (error) {
    const problem = asProblem(error);
    Object.assign(current, { busy: false, error: wordFor(t.accountRefusals, problem.code, explain(problem)) });
    redraw();
  }
}

export function accountDialog() {
  if (!state) return null;
  const error = notice("error", state.error);
  if (session.shopperId) {
    return dialog(
      "account",
      t.account,
      dismiss,
      p("name", t.signedInAs(shopperName())),
      error,
      button("", common.signOut, () => attempt(signOut), { disabled: state.busy }),
    );
  }
  const title = state.creating ? t.createAccount : common.signIn;
  return dialog(
    "sign-in",
    title,
    dismiss,
    error ?? notice("warning", session.expired && t.loginExpired),
    waysIn(state),
  );
}

/** @param {NonNullable<typeof state>} current */
function waysIn(current) {
  if (!session.shop) return notKnown(sessionPoller.problem);
  const { accounts, login_url: loginURL } = session.shop;
  return [
    accounts ? passwordForm(current) : p("muted", loginURL ? t.shopLoginHint : t.openFromShop),
    loginURL && button(accounts ? "" : "primary", t.shopLogin, () => leaveForLogin(loginURL)),
  ];
}

/** @param {NonNullable<typeof state>} current */
function passwordForm(current) {
  const { creating, busy } = current;
  const toggle = () => {
    Object.assign(current, { creating: !creating, error: "" });
    redraw();
  };
  const username = h("input", {
    name: "username",
    required: true,
    autofocus: true,
    autocomplete: "username",
    autocapitalize: "none",
    spellcheck: false,
  });
  const password = h("input", {
    name: "password",
    type: "password",
    required: true,
    autocomplete: creating ? "new-password" : "current-password",
  });
  return form(
    "stack",
    (value) => attempt(() => signIn(creating ? "accounts" : "login", value("username").trim(), value("password"))),
    field(t.username, username, creating ? t.usernameHint : undefined),
    field(t.password, password, creating ? t.passwordHint : undefined),
    submitButton(creating ? t.createAccount : common.signIn, busy),
    button("quiet", creating ? t.haveAccount : t.newHere, toggle),
  );
}
