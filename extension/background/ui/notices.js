/** Holds the notice that is on screen. A notice reports only what the move tracker has confirmed. */

/** @import { Moves } from "../moves/index.js" */
/** @import { Failure, Filing, Move } from "../moves/move.js" */
/** @import { Suggestions } from "../suggestions/index.js" */
import { Emitter } from "../../shared/emitter.js";
import { getText } from "../../shared/i18n.js";
import { isAutomatic, isSettled } from "../moves/move.js";
import { formatFailure, summarizeFiling } from "./notice-text.js";

/**
 * @typedef {ReturnType<typeof createNotices>} Notices
 *
 * @typedef {object} Notice
 * @property {string} text
 * @property {boolean} isProblem
 * @property {boolean} canUndo
 * @property {number} expiresAt In milliseconds since 1970.
 * @property {string} [subject] Of the message that it is about, or of the first of them.
 * @property {boolean} [isPending] Whether the filing is still in progress.
 * @property {{id: string, label: string}[]} [offers]
 * @property {string} [previousProblem] The text of an earlier problem that may still be unread.
 *
 * @typedef {object} Offer A link in a notice, for an action that may follow it.
 * @property {string} id Also the id of the link's element.
 * @property {string} label
 * @property {(tab?: messenger.tabs.Tab) => unknown} accept
 *
 * @typedef {Omit<Offer, "id"> | undefined} OfferResult
 * @typedef {(filing: Filing) => OfferResult | Promise<OfferResult>} OfferProvider
 * @typedef {Partial<Omit<Notice, "offers">> & {offers?: Offer[]}} NoticeFields
 */

const NOTICE_DURATION_MS = 8_000;
const PROBLEM_DURATION_MS = 20_000;
const PENDING_DURATION_MS = 3_600_000;
/** For this long, a problem stays beside the notices of later filings. */
const MIN_PROBLEM_DISPLAY_MS = 4_000;
/** A filing that ends within this time is never shown as being in progress. */
const PROGRESS_DELAY_MS = 200;

/** @param {{moves: Moves, suggestions: Pick<Suggestions, "getFolderLabels">}} dependencies */
export function createNotices({ moves, suggestions }) {
  /** @type {Emitter<Notice | null>} */
  const onChanged = new Emitter();
  /** @type {Notice | null} */
  let currentNotice = null;
  /** @type {Filing | undefined} The filing that `currentNotice` is about. */
  let currentFiling;
  /** @type {{text: string, filing?: Filing, time: number} | undefined} */
  let lastProblem;
  let latestFilingId = 0;
  /** @type {WeakMap<Filing, string>} */
  const lastTexts = new WeakMap();
  /** @type {Map<string, OfferProvider>} By the id of its offer. */
  const offerProviders = new Map();
  /** @type {Offer[]} Those of `currentNotice`. */
  let currentOffers = [];

  /**
   * @param {string} text
   * @param {NoticeFields} [noticeFields]
   * @param {Filing} [filing]
   */
  function show(text, noticeFields = {}, filing = undefined) {
    const { isProblem = false, canUndo = false, offers = [], ...fields } = noticeFields;
    const now = Date.now();
    const otherProblem = lastProblem?.filing === filing ? undefined : lastProblem;
    const keepsOtherProblem =
      otherProblem !== undefined &&
      !isProblem &&
      (now - otherProblem.time < MIN_PROBLEM_DISPLAY_MS ||
        (otherProblem.filing !== undefined && !isSettled(otherProblem.filing)));
    lastProblem = isProblem ? { text, filing, time: now } : otherProblem;

    const settledDurationMs = isProblem ? PROBLEM_DURATION_MS : NOTICE_DURATION_MS;
    const durationMs = filing && !isSettled(filing) ? PENDING_DURATION_MS : settledDurationMs;
    currentNotice = {
      ...fields,
      text,
      isProblem,
      canUndo,
      expiresAt: now + durationMs,
      previousProblem: keepsOtherProblem ? otherProblem.text : undefined,
    };
    currentFiling = filing;
    moves.undoShortcut.setDisplayedFiling(filing, durationMs);
    setOffers(currentNotice, offers);
    return currentNotice;
  }

  /**
   * Sets the offers of `notice`, which is the current notice, and publishes it.
   * @param {Notice} notice
   * @param {Offer[]} offers
   */
  function setOffers(notice, offers) {
    currentOffers = offers;
    notice.offers = offers.map(({ id, label }) => ({ id, label }));
    onChanged.emit(notice);
  }

  /**
   * Adds each provider's offer to `notice` as soon as it is known, unless `notice` is gone by then.
   * @param {Notice} notice
   * @param {Filing} filing
   */
  function requestOffers(notice, filing) {
    offerProviders.forEach(async (provideOffer, id) => {
      const offer = await provideOffer(filing);
      if (offer && notice === getCurrent()) {
        setOffers(notice, [...currentOffers, { ...offer, id }]);
      }
    });
  }

  /** @param {string} offerId */
  function removeOffer(offerId) {
    if (currentNotice) {
      const otherOffers = currentOffers.filter(({ id }) => id !== offerId);
      setOffers(currentNotice, otherOffers);
    }
  }

  function getCurrent() {
    return currentNotice && currentNotice.expiresAt > Date.now() ? currentNotice : null;
  }

  /** @param {Filing} filing */
  async function describeFiling(filing) {
    const labels = await suggestions.getFolderLabels();
    const getFolderLabel = (/** @type {string} */ id) =>
      id === "archive" ? getText("outcome_archive") : (labels.get(id)?.label ?? "");
    return summarizeFiling(filing, getFolderLabel);
  }

  /** @param {Filing} filing */
  async function showFiling(filing) {
    const { text, ...summary } = await describeFiling(filing);
    const isLatest = filing.id >= latestFilingId;
    // An earlier filing interrupts only to report a problem, or to update its own notice.
    const isRelevant =
      isLatest || summary.isProblem || filing === lastProblem?.filing || filing === currentFiling;
    const isReverted = filing.moves.every(({ state }) => ["undone", "cancelled"].includes(state));
    if (!isRelevant || (isReverted && !filing.undoOf) || lastTexts.get(filing) === text) {
      return;
    }
    lastTexts.set(filing, text);
    const notice = show(text, { ...summary, canUndo: summary.canUndo && isLatest }, filing);
    if (!filing.undoOf && filing.moves.every(({ state }) => state === "confirmed")) {
      requestOffers(notice, filing);
    }
  }

  /** @param {Move[]} changedMoves */
  function handleMoveChanges(changedMoves) {
    const userMoves = changedMoves.filter((move) => !isAutomatic(move));
    for (const filing of new Set(userMoves.flatMap((move) => move.filing ?? []))) {
      latestFilingId = Math.max(latestFilingId, filing.id);
      setTimeout(showFiling, isSettled(filing) ? 0 : PROGRESS_DELAY_MS, filing);
    }
  }

  moves.onChanged.addListener(handleMoveChanges);
  // Ctrl+Z has reverted all that came after this filing, so its notice shows what is undone next.
  moves.undoShortcut.onFilingExposed.addListener(async (filing) => {
    const { text, ...summary } = await describeFiling(filing);
    show(text, summary, filing);
  });

  return {
    onChanged,
    show,
    describeFiling,
    getCurrent,

    /**
     * @param {string} id
     * @param {OfferProvider} provideOffer Is called for the notice of each filing whose moves are
     *   all confirmed, and not for an undo.
     */
    addOfferProvider(id, provideOffer) {
      offerProviders.set(id, provideOffer);
    },

    /**
     * Removes an offer from the current notice, so that a double click acts once, and runs it.
     * @param {string} offerId
     * @param {messenger.tabs.Tab} [tab]
     */
    async acceptOffer(offerId, tab) {
      const offer = currentOffers.find(({ id }) => id === offerId);
      if (currentNotice && offer) {
        removeOffer(offerId);
        await offer.accept(tab);
      }
    },

    removeOffer,

    /** @param {Failure} failure */
    showFailure: (failure) => show(formatFailure(failure), { isProblem: true }),

    dismiss() {
      lastProblem = undefined;
      currentNotice = null;
      moves.undoShortcut.setDisplayedFiling(undefined);
      onChanged.emit(null);
    },
  };
}
