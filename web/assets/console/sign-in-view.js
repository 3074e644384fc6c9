import { asProblem } from "../shared/http.js";
import { common } from "../shared/text.js";
import { div, h, p } from "../shared/view.js";
import { brand, field, form, languageButton, notice, submitButton } from "../shared/widgets.js";
import { admin, call, keepToken } from "./admin.js";
import { act, clearFeedback, feedback, isBusy } from "./feedback.js";
import { t } from "./text.js";

/**
 * Keeps the token unless the server refuses it. An outage is when the console is needed most.
 * @param {string} token
 * @param {() => void} then
 */
export async function signIn(token, then) {
  await act("sign-in", async () => {
    /** @type {import("./types.js").Actor | null} */
    let me = null;
    try {
      me = await call("/me", { token, timeoutMS: 3000 });
    } catch (error) {
      if (asProblem(error).refused) throw error;
    }
    keepToken(token, me);
    then();
    return "";
  });
  if (admin.refusal) clearFeedback(); // The form says so itself.
}

/** @param {() => void} then */
export function signInView(then) {
  const input = h("input", {
    name: "token",
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "current-password",
    pattern: "[ -~]+",
  });
  return h(
    "main",
    { class: "gate" },
    div("spread", brand(t.consoleName), languageButton()),
    form(
      "card stack",
      (value) => signIn(value("token").trim(), then),
      div("", h("h1", null, common.signIn), p("muted", t.signInHint)),
      notice("error", admin.refusal && t.tokenRefusals[admin.refusal]),
      field(t.adminToken, input, t.adminTokenHint),
      submitButton(common.signIn, isBusy("sign-in")),
    ),
    feedback(),
  );
}
