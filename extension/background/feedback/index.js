/** The feedback feature: learns from what the user does with messages and tags. See docs/tags.md. */

import { Emitter } from "../../shared/emitter.js";
import { createAutoTagger } from "./auto-tag.js";
import { createBulkTagger } from "./bulk-tags.js";
import { createChipService } from "./chips.js";
import { createDwellTracker } from "./dwell-time.js";
import { createImpressions } from "./impressions.js";
import { createReporter } from "./reporter.js";
import { createStatisticsRecorder } from "./statistics.js";
import { watchTagChanges } from "./tag-changes.js";

/** @typedef {ReturnType<typeof createFeedbackFeature>} Feedback */

/**
 * @param {object} dependencies
 * @param {import("../host/index.js").HostFeature} dependencies.host
 * @param {import("../mailbox/index.js").Mailbox} dependencies.mailbox
 * @param {import("../moves/index.js").Moves} dependencies.moves
 * @param {import("../suggestions/index.js").Suggestions} dependencies.suggestions
 * @param {import("../sync/index.js").Sync} dependencies.sync
 */
export function createFeedbackFeature({ host, mailbox, moves, suggestions, sync }) {
  const { client } = host;
  const { events, folders, selection, tagWriter } = mailbox;
  const { requestReplay } = sync;
  /** @type {Emitter<number | null>} With the id of the affected message, or null for all. */
  const onChipsChanged = new Emitter();

  const impressions = createImpressions();
  const reporter = createReporter({ client, folders, impressions });
  const chips = createChipService({ client, folders, impressions, reporter, tagWriter });
  const autoTagger = createAutoTagger({ host, mailbox, reporter });
  const bulkTagger = createBulkTagger({ client, folders, reporter, requestReplay, tagWriter });
  const tagChanges = watchTagChanges({ host, impressions, mailbox, reporter, requestReplay });
  const dwellTracker = createDwellTracker({ isMoving: moves.isMoving, reporter, selection });
  const statistics = createStatisticsRecorder({ client, folders, impressions, moves });

  moves.onChanged.addListener(reporter.reportMoves);
  reporter.onFolderConfirmed.addListener(suggestions.handleModelChange);

  for (const event of [reporter.onCorrected, autoTagger.onTagsWritten, tagChanges.onTagsObserved]) {
    event.addListener((/** @type {number | null} */ messageId) => onChipsChanged.emit(messageId));
  }
  bulkTagger.onTagsChanged.addListener(() => onChipsChanged.emit(null));
  sync.onTagModelChanged.addListener(() => onChipsChanged.emit(null));
  events.onTagListChanged.addListener(() => onChipsChanged.emit(null));
  events.onTagDeleted.addListener(async (tag) => {
    await client.dropTag({ tag });
    onChipsChanged.emit(null);
  });

  return {
    onChipsChanged,
    autoTagger,
    bulkTagger,
    chips,
    statistics,
    getImpression: impressions.get,
    reportEvent: reporter.reportEvent,

    /**
     * Records what a bar has painted, and starts to measure the message's time on screen.
     * @param {import("../mailbox/selection.js").Selection} selected
     * @param {{folderIds: string[], tagKeys: string[]}} impression
     */
    recordImpression(selected, impression) {
      impressions.update(selected.headers[0], impression);
      dwellTracker.startMeasuring(selected);
    },

    /** @param {number | undefined} tabId A tab whose message is being printed. */
    reportPrinted: (tabId) => dwellTracker.reportForTab(tabId, "printed"),

    /** Resolves when every event that Thunderbird has reported so far has been processed. */
    async waitUntilIdle() {
      await events.waitUntilIdle();
      await autoTagger.waitUntilIdle();
      await tagChanges.waitUntilIdle();
      await reporter.waitUntilIdle();
    },
  };
}
