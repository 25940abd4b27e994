executable('bench-long-trace', 'long-trace.c', dependencies: [reader_dep, support_dep])
if have_gui
  executable('bench-viewer', 'viewer.c', '../gui/look.c', dependencies: gui_dep)
endif
executable('bench-peak', 'peak.c',
  c_args: cc.get_supported_arguments('-march=native', '-ffp-contract=fast'))
