gui_deps = [
  dependency('gtk4', version: '>= 4.8', required: get_option('gui'), include_type: 'system'),
  dependency('libadwaita-1', version: '>= 1.2', required: get_option('gui'), include_type: 'system'),
  dependency('gtksourceview-5', required: get_option('gui'), include_type: 'system'),
]
have_gui = gui_deps[0].found() and gui_deps[1].found() and gui_deps[2].found()
if not have_gui
  subdir_done()
endif

gui_deps += [reader_dep, findings_dep, export_dep, recompute_dep, diff_dep]
# Newer versions deprecate calls that have no replacement in the oldest one supported.
gui_args = [
  '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
  '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
]

resources = import('gnome').compile_resources('resources', 'resources/husk.gresource.xml',
  source_dir: ['resources', 'data'],
  c_name: 'husk',
  extra_args: '--manual-register',
)

gui_sources = files(
  'analysis.c',
  'application.c',
  'commands.c',
  'export-dialog.c',
  'screenshot.c',
  'search.c',
  'session.c',
  'welcome.c',
  'window.c',
  'worker.c',
  'workspace.c',
  'attention/attention-pane.c',
  'attention/scene.c',
  'attention/step-list.c',
  'attention/walkthrough.c',
  'diff/diff-window.c',
  'diff/pictures.c',
  'diff/report.c',
  'diff/side.c',
  'events/event-pane.c',
  'events/event-row.c',
  'events/outline-model.c',
  'heatmap/colormap.c',
  'heatmap/grid.c',
  'heatmap/heatmap.c',
  'heatmap/painter.c',
  'heatmap/raster.c',
  'panes/banner.c',
  'panes/find-bar.c',
  'panes/finding-pane.c',
  'panes/graph-pane.c',
  'panes/history-pane.c',
  'panes/mark-pane.c',
  'panes/pane.c',
  'panes/source-pane.c',
  'panes/source-view.c',
  'panes/sql-pane.c',
  'panes/stack-pane.c',
  'tensor/batch.c',
  'tensor/index-strip.c',
  'tensor/legend.c',
  'tensor/piece-view.c',
  'tensor/reading.c',
  'tensor/ring-box.c',
  'tensor/saving.c',
  'tensor/selector-list.c',
  'tensor/selector.c',
  'tensor/slice.c',
  'tensor/tensor-pane.c',
  'tensor/value-pane.c',
  'timeline/chart.c',
  'timeline/overlay.c',
  'timeline/timeline.c',
  'widgets/bar.c',
  'widgets/draw.c',
  'widgets/file-chooser.c',
  'widgets/markup.c',
  'widgets/number.c',
  'widgets/palette.c',
)

gui_dep = declare_dependency(
  link_with: static_library('husk-gui', gui_sources, resources,
                            c_args: gui_args, dependencies: gui_deps),
  compile_args: gui_args,
  dependencies: gui_deps,
)

husk_view = executable('husk-view', 'main.c', dependencies: gui_dep, install: true)

datadir = get_option('datadir')
install_data('data/org.husk.Viewer.desktop', install_dir: datadir / 'applications')
install_data('data/org.husk.Viewer.svg', install_dir: datadir / 'icons/hicolor/scalable/apps')
install_data('data/org.husk.Viewer.xml', install_dir: datadir / 'mime/packages')
