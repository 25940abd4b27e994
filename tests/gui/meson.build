if not have_gui
  subdir_done()
endif

test_gui = executable('test-gui',
  'driver.c',
  'look.c',
  'test_export.c',
  'test_heatmap.c',
  'test_launch.c',
  'test_panes.c',
  'test_states.c',
  'test_stepping.c',
  'test_tensor.c',
  dependencies: [criterion, gui_dep, support_dep],
)

can_test_gui = true
foreach program : ['xvfb-run', 'xdotool']
  can_test_gui = can_test_gui and find_program(program, required: get_option('tests')).found()
endforeach

# One at a time, because real key presses go to whichever window has the focus.
if can_test_gui
  test('gui', find_program('../../gui/headless.sh'),
    args: [test_gui, '--jobs=1', '--timeout=60'],
    env: {
      'HUSK_VIEW': husk_view.full_path(),
      'LSAN_OPTIONS': 'suppressions=' + meson.current_source_dir() / 'leaks.supp',
    },
    depends: husk_view,
    suite: 'gui',
    timeout: 300,
  )
endif
