#!/bin/sh
# Installs SwiftFile for this user. The arguments are those of `swiftfile install`.
case $0 in */*) bundle=${0%/*} ;; *) bundle=. ;; esac

# macOS quarantines every downloaded file, and would block each unsigned library.
if [ "$(command -p uname)" = Darwin ]; then
    /usr/bin/xattr -r -d com.apple.quarantine "$bundle" 2>/dev/null
fi

if ! "$bundle/bin/python" -I -c ''; then
    echo "This download does not run here. Take the one for $(command -p uname -sm)." >&2
    exit 1
fi
exec "$bundle/bin/swiftfile" install "$@"
