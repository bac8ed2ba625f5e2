// The order of the runs: measure the untouched program, race the settings, then check the whole
// plan.
#include "analysis/tune/tuning.h"

#include "analysis/tune/trial.h"
#include "base/caller.h"
#include "base/duration.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum {
    LEAST_PIECES = 3, // on each side of the comparison
    STRETCHES_PER_KERNEL = 64,
    LONGEST_STRETCH = 256,
    MAX_STRETCHES = 200000,
    TIMEOUT_FACTOR = 10,
    TIMEOUT_MARGIN_S = 30,
};

// Beyond this share of a kernel's time beside others, its effect shows only in whole runs.
static const double much_overlap = 0.05;

// With this share of the time gone unmeasured, the result does not speak for the program.
static const double much_vanished = 0.1;

static bool has_runs(struct tuner *tuner, uint32_t wanted)
{
    return tuner->tuning.run_count + wanted <= tuner->options.most_runs;
}

static bool is_racing(const struct candidate *candidate)
{
    return candidate->needs_whole_runs ? candidate->race.stage == RACE_SCREENING
                                       : race_is_open(&candidate->race);
}

static bool wants_race_run(const struct candidate *candidate)
{
    return is_racing(candidate) && !candidate->has_vanished;
}

static bool is_being_tested(const struct candidate *candidate)
{
    return is_in_plan(candidate) && race_is_open(&candidate->race);
}

static bool needs_paired_runs(const struct candidate *candidate)
{
    return is_in_plan(candidate) &&
           (candidate->needs_whole_runs || candidate->overlap_share > much_overlap);
}

static size_t count_if(const struct tuner *tuner, bool (*holds)(const struct candidate *candidate))
{
    size_t count = 0;
    for (size_t i = 0; i < tuner->candidates.count; i++)
        count += holds(&tuner->candidates.items[i]);
    return count;
}

// Leaves the runs that checking the plan so far would take.
static bool race_settings(struct tuner *tuner)
{
    for (size_t open_count; (open_count = count_if(tuner, wants_race_run));) {
        uint32_t reserved = count_if(tuner, needs_paired_runs) ? 2 * LEAST_PIECES
                                                               : count_if(tuner, is_in_plan) != 0;
        if (!has_runs(tuner, 1 + reserved))
            break;
        char *purpose = memory_format("trying other settings for %zu kernel%s", open_count,
                                      text_plural(open_count));
        bool has_run = run_races(tuner, purpose);
        free(purpose);
        if (!has_run)
            return false;
    }
    return true;
}

// Short enough that every kernel of the plan runs in many stretches.
static uint32_t stretch_length(const struct tuner *tuner)
{
    uint64_t length = LONGEST_STRETCH;
    for (size_t i = 0; i < tuner->candidates.count; i++) {
        const struct candidate *candidate = &tuner->candidates.items[i];
        if (is_in_plan(candidate) && candidate->ordinal_span / STRETCHES_PER_KERNEL < length)
            length = candidate->ordinal_span / STRETCHES_PER_KERNEL;
    }
    uint64_t least = 1 + tuner->baseline.launches / MAX_STRETCHES;
    return (uint32_t)(length > least ? length : least);
}

static bool extend_comparison(struct tuner *tuner)
{
    bool is_paired = count_if(tuner, needs_paired_runs);
    if (!has_runs(tuner, is_paired ? 2 : 1)) {
        tuner->tuning.end = TUNING_OUT_OF_RUNS;
        return false;
    }
    if (!is_paired)
        return run_stretches(tuner, stretch_length(tuner),
                             "checking the whole plan, switched on and off at random");
    bool has_plan = scramble(tuner->seed ^ tuner->tuning.run_count) % 2;
    for (int i = 0; i < 2; i++, has_plan = !has_plan) {
        if (!run_whole(tuner, has_plan, has_plan ? "with the whole plan" : "untouched, to compare"))
            return false;
    }
    return true;
}

// The program's GPU time if each kernel's gain simply counted.
static double promised_ratio(const struct tuner *tuner)
{
    double ratio = 1;
    for (size_t i = 0; i < tuner->candidates.count; i++) {
        const struct candidate *candidate = &tuner->candidates.items[i];
        if (is_in_plan(candidate))
            ratio -= candidate->tuned->share * (1 - exp(candidate->race.gain.log_ratio));
    }
    return ratio;
}

// The kernel that runs most beside others is the likeliest to have spoilt it. With none, all go.
static void shrink_plan(struct tuner *tuner)
{
    struct candidate *suspect = NULL;
    double most_overlap = 0;
    for (size_t i = 0; i < tuner->candidates.count; i++) {
        struct candidate *candidate = &tuner->candidates.items[i];
        double overlap = candidate->overlap_share * candidate->tuned->share;
        if (is_in_plan(candidate) && candidate->overlap_share > much_overlap &&
            overlap > most_overlap) {
            suspect = candidate;
            most_overlap = overlap;
        }
    }
    for (size_t i = 0; i < tuner->candidates.count; i++) {
        struct candidate *candidate = &tuner->candidates.items[i];
        if (is_in_plan(candidate) && (!suspect || candidate == suspect))
            candidate->tuned->verdict = TUNED_NO_PROGRAM_GAIN;
    }
}

// The plan stands if the program is faster, or if its gain is too small for the program to show.
static void judge_plan(struct tuner *tuner)
{
    const struct comparison *comparison = &tuner->comparison;
    struct estimate measured =
        estimate_work(comparison->untouched.pieces, comparison->untouched.count,
                      comparison->planned.pieces, comparison->planned.count);
    struct interval program = estimate_interval_given(measured, promised_ratio(tuner));
    tuner->tuning.program = program;
    tuner->tuning.is_checked = program.high < 1 || program.low <= promised_ratio(tuner);
    if (tuner->tuning.is_checked)
        return;
    caller_note(tuner->options.caller,
                "with that plan the program takes %.1f%% of its untouched GPU time: no gain",
                100 * program.ratio);
    shrink_plan(tuner);
}

static bool check_plan(struct tuner *tuner)
{
    struct comparison *comparison = &tuner->comparison;
    for (size_t size; !tuner->tuning.is_checked && (size = count_if(tuner, is_in_plan));) {
        if (!extend_comparison(tuner))
            return false;
        if (count_if(tuner, is_in_plan) == size && !count_if(tuner, is_being_tested) &&
            comparison->untouched.count >= LEAST_PIECES &&
            comparison->planned.count >= LEAST_PIECES)
            judge_plan(tuner);
        // What was measured holds for one plan only.
        if (count_if(tuner, is_in_plan) != size)
            comparison->untouched.count = comparison->planned.count = 0;
    }
    return true;
}

// For tuning that no run has cut short.
static enum tuning_end judge_end(const struct tuner *tuner)
{
    double vanished_share = 0;
    for (size_t i = 0; i < tuner->candidates.count; i++) {
        const struct candidate *candidate = &tuner->candidates.items[i];
        if (is_racing(candidate) && candidate->has_vanished)
            vanished_share += candidate->tuned->share;
    }
    if (vanished_share < much_vanished)
        return count_if(tuner, wants_race_run) ? TUNING_OUT_OF_RUNS : TUNING_COMPLETE;
    caller_fail(tuner->options.caller,
                "kernels with %.0f%% of the time were not launched again. Every run must repeat "
                "the work: look for a saved result, a random seed, or input from a pipe",
                100 * vanished_share);
    return TUNING_FAILED;
}

static void tune_measured(struct tuner *tuner)
{
    struct tuning *tuning = &tuner->tuning;
    tuner->candidates = candidates_choose(&tuner->baseline, tuning);
    if (tuner->options.timeout_s == 0)
        tuner->options.timeout_s = TIMEOUT_FACTOR * tuning->wall_s + TIMEOUT_MARGIN_S;
    if (race_settings(tuner) && check_plan(tuner))
        tuning->end = judge_end(tuner);
    for (size_t i = 0; i < tuner->candidates.count; i++)
        candidate_conclude(&tuner->candidates.items[i]);
}

struct tuning tune_program(struct session *session, const struct tuning_options *options)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct tuner tuner = {.session = session,
                          .options = *options,
                          .seed = scramble((uint64_t)now.tv_sec) ^ (uint64_t)now.tv_nsec};
    caller_note(options->caller,
                "the program will run up to %u time%s (--runs), each with all its side effects",
                options->most_runs, text_plural(options->most_runs));
    if (run_baseline(&tuner, "untouched, to see where the time goes"))
        tune_measured(&tuner);
    baseline_free(&tuner.baseline);
    free(tuner.candidates.items);
    free(tuner.comparison.untouched.pieces);
    free(tuner.comparison.planned.pieces);
    return tuner.tuning;
}

void tuning_free(struct tuning *tuning)
{
    free(tuning->kernels);
}

static void add_setting(struct plan *plan, const struct tuned_kernel *tuned)
{
    const struct tried_setting *best = &tuned->settings[tuned->best];
    char *label = live_kernel_label(tuned->kernel);
    char *remark = memory_format(
        "%s\n%s -> %s, with %s -> %s of shared memory and %u -> %u blocks per SM", label,
        text_duration(tuned->mean_us).text, text_duration(tuned->mean_us * tuned->gain.ratio).text,
        text_kib(tuned->settings[0].split.smem_config_bytes).text,
        text_kib(best->split.smem_config_bytes).text, tuned->settings[0].split.blocks_per_sm,
        best->split.blocks_per_sm);
    plan_add(plan, &(struct plan_setting){.kernel = tuned->kernel->symbol,
                                          .carveout_percent = (uint32_t)best->arm.carveout,
                                          .blocks = best->cap_blocks,
                                          .padding_bytes = best->arm.padding_bytes,
                                          .threads = tuned->launch.threads,
                                          .grid = tuned->is_any_grid ? 0 : tuned->launch.grid,
                                          .has_dynamic_smem = true,
                                          .dynamic_smem_bytes = tuned->launch.dynamic_smem_bytes,
                                          .regs = tuned->kernel->regs,
                                          .has_static_smem = true,
                                          .static_smem_bytes = tuned->kernel->static_smem_bytes,
                                          .remark = remark});
    free(remark);
    free(label);
}

void tuning_make_plan(const struct tuning *tuning, struct plan *plan)
{
    if (tuning->gpu)
        plan_set_gpu(plan, tuning->gpu);
    for (size_t i = 0; i < tuning->kernel_count; i++) {
        if (tuning->kernels[i].verdict == TUNED_GAIN)
            add_setting(plan, &tuning->kernels[i]);
    }
}
