#!/bin/sh
# Runs a command on a virtual screen of its own, with no desktop and none of the user's settings.
set -eu

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
mkdir "$home/gtk-4.0"
printf '[Settings]\ngtk-font-name=Cantarell 11\ngtk-decoration-layout=:close\n' \
    >"$home/gtk-4.0/settings.ini"

export XDG_CONFIG_HOME="$home" XDG_DATA_HOME="$home" GSETTINGS_BACKEND=memory GIO_USE_VFS=local
export GDK_BACKEND=x11 GDK_SCALE=1 GSK_RENDERER=cairo GDK_DEBUG=gl-disable GTK_A11Y=none
export DBUS_SESSION_BUS_ADDRESS=disabled: LC_ALL=C.UTF-8
xvfb-run --auto-servernum --server-args='-screen 0 1440x900x24 -noreset' "$@"
