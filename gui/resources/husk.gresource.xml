<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/husk/Viewer">
    <file>attention-pane.ui</file>
    <file>bar.ui</file>
    <file>diff-window.ui</file>
    <file>event-pane.ui</file>
    <file>export-dialog.ui</file>
    <file>find-bar.ui</file>
    <file>finding-pane.ui</file>
    <file>graph-pane.ui</file>
    <file>gtk/help-overlay.ui</file>
    <file>history-pane.ui</file>
    <file>mark-pane.ui</file>
    <file>ring-box.ui</file>
    <file>selector.ui</file>
    <file>source-pane.ui</file>
    <file>sql-pane.ui</file>
    <file>stack-pane.ui</file>
    <file>stack-row.ui</file>
    <file>style.css</file>
    <file>tensor-pane.ui</file>
    <file>value-pane.ui</file>
    <file>welcome.ui</file>
    <file>window.ui</file>
    <file>workspace.ui</file>
    <file>icons/scalable/actions/husk-run-back-symbolic.svg</file>
    <file>icons/scalable/actions/husk-run-symbolic.svg</file>
    <file>icons/scalable/actions/husk-step-back-symbolic.svg</file>
    <file>icons/scalable/actions/husk-step-into-symbolic.svg</file>
    <file>icons/scalable/actions/husk-step-out-symbolic.svg</file>
    <file>icons/scalable/actions/husk-step-over-symbolic.svg</file>
    <file alias="icons/scalable/apps/org.husk.Viewer.svg">org.husk.Viewer.svg</file>
  </gresource>
</gresources>
