/** Opens the welcome page. */

/**
 * It uses a stored flag, because an add-on that an installer has copied into the profile receives
 * no `runtime.onInstalled` event when it is enabled.
 */
export async function openWelcomePageOnFirstRun() {
  const { welcomed, profileId } = await messenger.storage.local.get(["welcomed", "profileId"]);
  if (welcomed) {
    return;
  }
  await messenger.storage.local.set({ welcomed: true });
  // Release 0.1.0 did not store the flag, but every profile that ran it has a profile id.
  if (!profileId) {
    await messenger.tabs.create({ url: "/pages/welcome/welcome.html?welcome" });
  }
}
