"""`seeds.py BUILD FOLDER [PYTORCH]` records FOLDER/seeds, with cases for each in FOLDER/corpus."""
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/programs"

# One or two for each kind of event and of finding.
ON_BOTH = """
    backward_returns_none basis_built_with_numpy batchnorm_over_task_batches
    division_in_a_custom_backward division_in_a_late_chunk hook_collects_hidden_layer
    kernel_weights_normalised_in_place log_under_functionalize planar_rotation_by_entries
    root_behind_a_where root_in_a_tangent shrink_only_long_updates time_major_rewards
    softplus_slope_of_output hand_derived_swish second_write_spoils_exp stored_by_a_helper
""".split()
ON_ENGINE = """
    argument_never_used cast_to_an_index detach_on_the_last_path entropy_of_masked_logits
    finetune_head_by_short_names flex_attend_outside_band flex_log_distance_bias
    harmonic_sum_until_limit hessian_through_custom_cube inner_step_under_no_grad log_in_a_branch
    refresh_cache_when_stale root_in_a_score_mod root_written_through_a_view rounded_weights
    surcharge_on_large_orders tariff_with_rebate_branch twin_critics_with_dropout
    weighted_loss_gains_argument window_after_peak nested_cond_subgraphs cond_vmap_predicates
    cotangent_of_another_shape scan_carry_grows channels_moved_last fake_layouts
    jagged_func_transforms symbolic_rerun_sizes wrapper_optional_inner
""".split()


def program(name):
    return next(PROGRAMS.glob(f"*/{name}.py"))


def record_on_engine(build, seeds):
    for name in ON_BOTH + ON_ENGINE:
        trace = seeds / f"{name}-engine.husk"
        done = subprocess.run([build / "husk", "record", "--check", "--python", sys.executable,
                               "-o", trace, program(name)], capture_output=True, text=True)
        if not trace.exists():
            sys.exit(done.stderr)


def record_on_pytorch(build, seeds, python):
    variables = {"CHECK": "1", "XDG_CACHE_HOME": f"{build}/cache", "PYTHONDONTWRITEBYTECODE": "1",
                 "PYTHONPATH": f"{ROOT}/engine/python:{build}/engine/python"}
    with tempfile.TemporaryDirectory(dir=seeds) as folder:
        subprocess.run([python, PROGRAMS / "record_many.py", folder, *map(program, ON_BOTH)],
                       env=os.environ | variables, check=True)
        for name in ON_BOTH:
            Path(folder, f"{name}.husk").replace(seeds / f"{name}-pytorch.husk")


def main(build, folder, pytorch=None):
    seeds, corpus = folder / "seeds", folder / "corpus"
    seeds.mkdir(exist_ok=True)
    corpus.mkdir(exist_ok=True)
    record_on_engine(build, seeds)
    if pytorch:
        record_on_pytorch(build, seeds, pytorch)
    for trace in seeds.glob("*.husk"):
        for command in range(5):
            case = f"seed {trace.stem}\nat {11 * (command + 1)}\nrun {command}"
            (corpus / f"{trace.stem}-{command}").write_text(case)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), *sys.argv[3:])
