/** The names of the host's installer and command, for this release and this platform. */

const platform = { os: "linux", arch: "x86-64" };

/** Must be called at startup, so that `getInstallerFileName` can be synchronous. */
export async function loadPlatformInfo() {
  Object.assign(platform, await messenger.runtime.getPlatformInfo());
}

function getPlatformSuffix() {
  const isArm = platform.arch === "aarch64" || platform.arch === "arm";
  switch (platform.os) {
    case "win":
      return "windows-x86_64-setup.exe";
    case "mac":
      return isArm ? "macos-arm64.tar.gz" : "macos-x86_64.tar.gz";
    default:
      return isArm ? "linux-aarch64.tar.gz" : "linux-x86_64.tar.gz";
  }
}

export function getInstallerFileName() {
  return `swiftfile-${messenger.runtime.getManifest().version}-${getPlatformSuffix()}`;
}

/** Returns the command that the installers create. Only on Windows do they add it to the PATH. */
export function getHostCommand() {
  return navigator.platform.startsWith("Win") ? "swiftfile" : "~/.local/bin/swiftfile";
}
