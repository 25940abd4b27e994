if not have_gui
  subdir_done()
endif

test_gui = executable('test-gui',
  'driver.c',
  'look.c',
  'test_attention.c',
  'test_diff.c',
  'test_dtypes.c',
  'test_export.c',
  'test_findings.c',
  'test_following.c',
  'test_heatmap.c',
  'test_launch.c',
  'test_panes.c',
  'test_recording.c',
  'test_states.c',
  'test_stepping.c',
  'test_tensor.c',
  dependencies: [criterion, gui_dep, support_dep],
)

can_test_gui = true
foreach program : ['xvfb-run', 'xdotool']
  can_test_gui = can_test_gui and find_program(program, required: get_option('tests')).found()
endforeach

if not can_test_gui
  subdir_done()
endif

headless = find_program('../../gui/headless.sh')
# One at a time, because real key presses go to whichever window has the focus.
gui_test_args = [test_gui, '--jobs=1', '--timeout=180', '--filter']

# These mostly wait for frames, so the parts overlap, each on a screen of its own.
foreach part, filter : {
  'stepping': '@(stepping|launch)/*',
  'tensor': '@(tensor|export_dialog)/*',
  'rest': '!(@(stepping|launch|tensor|export_dialog|recording)/*)',
}
  test('gui-' + part, headless,
    args: gui_test_args + filter,
    env: {
      'HUSK_VIEW': husk_view.full_path(),
      'LSAN_OPTIONS': 'suppressions=' + meson.current_source_dir() / 'leaks.supp',
    },
    depends: husk_view,
    suite: 'gui',
    priority: 1,
    timeout: 200,
  )
endforeach

test('gui-recording', headless,
  args: gui_test_args + 'recording/*',
  env: {
    'HUSK': husk.full_path(),
    'EXAMPLE': meson.project_source_root() / 'examples/nan_in_one_lane.py',
  },
  depends: [husk, husk_extension],
  suite: 'programs',
  timeout: 120,
)
