executable('bench-long-trace', 'long-trace.c', dependencies: [reader_dep, support_dep])
if have_gui
  executable('bench-viewer', 'viewer.c', '../gui/look.c', dependencies: gui_dep)
endif
