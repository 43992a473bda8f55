// Starts the page. Panels draw the state, and `asking` and `searching` bring it up to date.

import { json } from "./api.js";
import { keepAnswered } from "./asking.js";
import { followAddress } from "./navigation.js";
import { drawAnswer } from "./panels/answer.js";
import { drawColumns } from "./panels/columns.js";
import { drawForm } from "./panels/form.js";
import { drawMessages } from "./panels/messages.js";
import { drawSearches } from "./panels/searches.js";
import { keepFollowing, recalledSearches } from "./searching.js";
import { needsToken } from "./settings.js";
import { guarded, state, subscribe, update } from "./state.js";
import { forgetOldTables, recall, remember } from "./storage.js";

update({ searches: recalledSearches(), suggestion: recall("suggestion") });
followAddress();
addEventListener("popstate", followAddress);
addEventListener("pagehide", () => remember("suggestion", state.suggestion));

[drawForm, drawColumns, drawSearches, drawAnswer, drawMessages, keepAnswered, keepFollowing].forEach(
  subscribe,
);
update({});

forgetOldTables();
// Any request will do to ask for the token before the user has chosen a table.
if (needsToken) guarded(() => json("v1/methods"))();
