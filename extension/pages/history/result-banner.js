/** The banner with the result of the last action. It covers rows, so it does not stay. */

import { getElement, showNotice } from "../components/dom.js";

const NOTICE_DURATION_MS = 8_000;
const PROBLEM_DURATION_MS = 30_000;

let timer = 0;

/** @param {{text: string, isProblem?: boolean}} notice */
export function showResult(notice) {
  showNotice(notice);
  clearTimeout(timer);
  timer = setTimeout(
    () => (getElement("notice").hidden = true),
    notice.isProblem ? PROBLEM_DURATION_MS : NOTICE_DURATION_MS,
  );
}
