#!/bin/sh
# Starts the Python in this script's directory, after resolving symbolic links to the script.
self=$0
case $self in */*) ;; *) self=./$self ;; esac
while [ -L "$self" ]; do
    link=$(command -p readlink "$self")
    case $link in /*) self=$link ;; *) self=${self%/*}/$link ;; esac
done
# -I ignores the environment variables and user packages of any other Python.
exec "${self%/*}/python" -I -c '@CODE@' "$@"
