/**
 * Creates the features, each from those before it. Every feature adds its own listeners, and must
 * do so synchronously: Thunderbird wakes a suspended background page only for such listeners.
 */

import { loadPlatformInfo } from "../shared/installer.js";
import { createFacade } from "./facade.js";
import { createFeedbackFeature } from "./feedback/index.js";
import { createHostFeature } from "./host/index.js";
import { createMailboxFeature } from "./mailbox/index.js";
import { messageLookup } from "./mailbox/message-lookup.js";
import { createMovesFeature } from "./moves/index.js";
import { createReorganizer } from "./reorganize/index.js";
import { createRulesFeature } from "./rules/index.js";
import { createSuggestionsFeature } from "./suggestions/index.js";
import { createSyncFeature } from "./sync/index.js";
import { createUiFeature } from "./ui/index.js";

const host = createHostFeature({ messageLookup });
const mailbox = createMailboxFeature({ host });
const moves = createMovesFeature({ host, mailbox });
const sync = createSyncFeature({ host, mailbox, moves });
const suggestions = createSuggestionsFeature({ host, mailbox, sync });
const feedback = createFeedbackFeature({ host, mailbox, moves, suggestions, sync });
const rules = createRulesFeature({ host, mailbox, moves, sync });
const reorganizer = createReorganizer({ host, mailbox, sync });
const features = { feedback, host, mailbox, moves, reorganizer, rules, suggestions, sync };
const ui = createUiFeature(features);

const facade = createFacade({ ...features, ui });
Object.assign(globalThis, { swiftfile: facade });

// Without a listener for this event, Thunderbird does not start the background page at launch.
messenger.runtime.onStartup.addListener(() => {});
loadPlatformInfo();
