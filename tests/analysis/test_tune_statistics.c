#include "analysis/tune/race.h"
#include "base/memory.h"
#include "unit.h"

#include <math.h>

enum { ARM_COUNT = 6, KERNELS_PER_PROGRAM = 8, PLANTED_ARM = 3 };

// Log-normal noise, a slow drift, and now and then a launch that was held up.
struct noise {
    double spread;
    double drift_per_launch;
    double stall_chance;
};

static const struct noise noises[] = {
    {.spread = 0.01},
    {.spread = 0.03, .drift_per_launch = 0.001},
    {.spread = 0.02, .drift_per_launch = -0.0005, .stall_chance = 0.02},
};

static double normal(struct dice *dice)
{
    return sqrt(-2 * log(1 - erand48(dice->state))) * cos(2 * M_PI * erand48(dice->state));
}

static double noisy_us(struct dice *dice, struct noise noise, double true_us, uint64_t launch)
{
    double stall = erand48(dice->state) < noise.stall_chance ? 5 : 1;
    return true_us * stall *
           exp(noise.spread * normal(dice) + noise.drift_per_launch * (double)launch);
}

// Runs the arms that are left in the library's own order, and returns the launches that it took.
static uint64_t run_race(struct race *race, struct race_rules rules, const double *true_us,
                         struct noise noise, struct dice *dice)
{
    race_start(race, rules);
    uint64_t seed = dice_roll(dice, 0, INT32_MAX);
    uint64_t launch = 0;
    for (uint64_t round = 0; race_is_open(race); round++) {
        for (uint64_t turn = 0; turn < rules.arm_count; turn++) {
            uint32_t arm = arm_of_turn(seed, round * rules.arm_count + turn, rules.arm_count);
            if (!race->is_dropped[arm])
                race_add(race, arm, noisy_us(dice, noise, true_us[arm], launch++));
        }
    }
    return launch;
}

static unsigned count_false_gains(struct race_rules rules, struct noise noise, unsigned programs)
{
    static const double equal_us[ARM_COUNT] = {100, 100, 100, 100, 100, 100};
    static struct race race;
    struct dice dice = {{1, 2, 3}};
    unsigned count = 0;
    for (unsigned program = 0; program < programs; program++) {
        bool has_gain = false;
        for (uint32_t kernel = 0; kernel < rules.race_count; kernel++) {
            run_race(&race, rules, equal_us, noise, &dice);
            has_gain |= race.stage == RACE_WON;
        }
        count += has_gain;
    }
    return count;
}

static unsigned count_found(struct race_rules rules, struct noise noise, unsigned programs)
{
    static const double planted_us[ARM_COUNT] = {100, 100, 99, 95, 104, 180};
    struct dice dice = {{4, 5, 6}};
    unsigned count = 0;
    for (unsigned program = 0; program < programs; program++) {
        struct race race;
        run_race(&race, rules, planted_us, noise, &dice);
        count += race.stage == RACE_WON && race.leader == PLANTED_ARM;
    }
    return count;
}

// The critical values of any printed table of Student's t.
static void test_student_quantiles_match_the_tables(void **state)
{
    (void)state;
    assert_float_equal(student_quantile(0.025, 1), 12.706, 0.001);
    assert_float_equal(student_quantile(0.025, 2), 4.303, 0.001);
    assert_float_equal(student_quantile(0.001, 3), 10.215, 0.001);
    assert_float_equal(student_quantile(0.005, 10), 3.169, 0.001);
    assert_float_equal(student_quantile(0.05, 99), 1.660, 0.001);
}

static void test_a_planted_gain_of_5_percent_is_found(void **state)
{
    (void)state;
    struct race_rules within = race_rules_within_runs(ARM_COUNT, 1000, KERNELS_PER_PROGRAM);
    for (size_t i = 0; i < COUNT_OF(noises); i++)
        assert_in_range(count_found(within, noises[i], 200), 194, 200);
    // A run's mean over its launches is far steadier than one launch.
    struct race_rules between = race_rules_between_runs(ARM_COUNT, 2);
    assert_in_range(count_found(between, (struct noise){.spread = 0.003}, 200), 194, 200);
}

static void test_under_1_percent_of_programs_get_a_false_gain(void **state)
{
    (void)state;
    // So loud that chance alone passes the least gain worth having, leaving only the test.
    struct noise loud = {.spread = 0.4, .stall_chance = 0.02};
    struct race_rules often = race_rules_within_runs(ARM_COUNT, 1000, KERNELS_PER_PROGRAM);
    struct race_rules seldom = race_rules_within_runs(ARM_COUNT, 16, KERNELS_PER_PROGRAM);
    for (size_t i = 0; i < COUNT_OF(noises); i++)
        assert_in_range(count_false_gains(often, noises[i], 101), 0, 1);
    assert_in_range(count_false_gains(seldom, loud, 2000), 0, 19);
    assert_in_range(
        count_false_gains(race_rules_between_runs(ARM_COUNT, KERNELS_PER_PROGRAM), loud, 2000), 0,
        19);
}

// The whole run is queued before any time is known, so every arm takes its turns to the end.
static uint32_t run_queued(struct race *race, uint64_t launches, uint32_t race_count,
                           double planted_us, struct noise noise, struct dice *dice)
{
    uint32_t arm_count = race_room(launches);
    struct race_rules rules = race_rules_within_runs(arm_count, launches, race_count);
    rules.reserve_count = arm_count - 2;
    race_start(race, rules);
    uint32_t runs = 0;
    for (; race_is_open(race); runs++) {
        uint64_t seed = dice_roll(dice, 0, INT32_MAX);
        for (uint64_t launch = 0; launch < launches; launch++) {
            uint32_t arm = arm_of_turn(seed, launch, arm_count);
            double time_us = noisy_us(dice, noise, arm < PLANTED_ARM ? 100 : planted_us, launch);
            if (race->counts[arm] <= race->rounds)
                race_add(race, arm, time_us);
        }
        race_settle(race);
    }
    return runs;
}

static void test_many_arms_add_no_false_gains(void **state)
{
    (void)state;
    enum { RACES = 4000 };
    static struct race race;
    struct dice dice = {{2, 7, 1}};
    unsigned count = 0;
    // Each arm gains exactly what must be proved, which is where false claims are likeliest.
    for (unsigned i = 0; i < RACES; i++) {
        run_queued(&race, i % 2 ? 60 : 256, 1, 99, (struct noise){.spread = 0.4}, &dice);
        count += race.stage == RACE_WON;
    }
    assert_in_range(count, 0, RACES * 3 / 400);
}

static void test_many_arms_take_one_run(void **state)
{
    (void)state;
    static struct race race;
    struct dice dice = {{1, 6, 1}};
    for (uint64_t launches = 100; launches < 1000; launches += 20) {
        assert_int_equal(run_queued(&race, launches, 4, 70, noises[0], &dice), 1);
        assert_int_equal(race.stage, RACE_WON);
        assert_int_equal(run_queued(&race, launches, 4, 100, noises[0], &dice), 1);
    }
}

static void test_clear_losers_are_dropped_early(void **state)
{
    (void)state;
    static const double true_us[ARM_COUNT] = {100, 120, 150, 200, 300, 550};
    static struct race race;
    uint64_t launches = run_race(&race, race_rules_within_runs(ARM_COUNT, 100000, 1), true_us,
                                 noises[0], &(struct dice){{7, 8, 9}});
    assert_int_equal(race.stage, RACE_NO_LEADER);
    assert_int_equal(launches, 4 * ARM_COUNT);
}

static void test_a_lucky_start_does_not_count_as_proof(void **state)
{
    (void)state;
    static struct race race;
    race_start(&race, race_rules_within_runs(2, 100, 1));
    while (race_is_open(&race)) {
        race_add(&race, 0, 100);
        race_add(&race, 1, race.stage == RACE_SCREENING ? 10 : 100);
    }
    assert_int_equal(race.stage, RACE_UNCONFIRMED);
}

static bool covers(struct estimate estimate, double ratio)
{
    struct interval interval = estimate_interval(estimate);
    return interval.low <= ratio && ratio <= interval.high;
}

static void test_intervals_cover_the_truth_95_times_in_100(void **state)
{
    (void)state;
    enum { COUNT = 40, REPEATS = 2000 };
    struct dice dice = {{3, 1, 4}};
    unsigned paired_hits = 0;
    unsigned work_hits = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double times_us[2][COUNT];
        struct work pieces[2][COUNT];
        for (int side = 0; side < 2; side++) {
            for (int i = 0; i < COUNT; i++) {
                double ratio = side ? 0.8 : 1;
                double work_us = dice_roll(&dice, 10, 1000);
                times_us[side][i] = noisy_us(&dice, noises[2], 100 * ratio, 0);
                pieces[side][i] =
                    (struct work){noisy_us(&dice, noises[0], work_us * ratio, 0), work_us};
            }
        }
        paired_hits += covers(estimate_paired(times_us[0], times_us[1], COUNT), 0.8);
        work_hits += covers(estimate_work(pieces[0], COUNT, pieces[1], COUNT), 0.8);
    }
    assert_in_range(paired_hits, REPEATS * 93 / 100, REPEATS * 97 / 100);
    assert_in_range(work_hits, REPEATS * 93 / 100, REPEATS * 97 / 100);
}

static void test_each_round_takes_every_arm_once_in_a_fair_order(void **state)
{
    (void)state;
    enum { ROUNDS = 6000 };
    unsigned first_counts[ARM_COUNT] = {0};
    for (uint64_t round = 0; round < ROUNDS; round++) {
        unsigned seen = 0;
        for (uint64_t turn = 0; turn < ARM_COUNT; turn++)
            seen |= 1U << arm_of_turn(42, round * ARM_COUNT + turn, ARM_COUNT);
        assert_int_equal(seen, (1U << ARM_COUNT) - 1);
        first_counts[arm_of_turn(42, round * ARM_COUNT, ARM_COUNT)]++;
    }
    for (int arm = 0; arm < ARM_COUNT; arm++)
        assert_in_range(first_counts[arm], 900, 1100);
}

// An H100 gave -1.6% (-2.9% to -0.3%) for a transformer step whose plan saved 6% of one kernel with
// 0.5% of the time. Separate runs did not repeat it.
static void test_a_gain_that_the_kernels_do_not_explain_needs_stronger_evidence(void **state)
{
    (void)state;
    struct estimate chance = {log(0.984), log(0.997 / 0.971) / 2 / 1.96, 1000};
    assert_float_equal(estimate_interval(chance).high, 0.997, 0.0005);
    assert_true(estimate_interval_given(chance, 1 - 0.06 * 0.005).high > 1);
    assert_float_equal(estimate_interval_given(chance, 0.985).high, 0.997, 0.0005);
    // Beside another stream a program can gain more than the kernel's share; here in six runs.
    assert_true(estimate_interval_given((struct estimate){log(0.6), 0.003, 4}, 0.73).high < 0.65);
}

static void test_a_plan_that_saves_next_to_nothing_is_seldom_said_to_show(void **state)
{
    (void)state;
    enum { PROGRAMS = 2000, PIECES = 50 };
    const double ratio = 0.9997;
    const struct noise noise = {.spread = 0.03};
    struct dice dice = {{7, 8, 9}};
    unsigned claims = 0;
    for (unsigned program = 0; program < PROGRAMS; program++) {
        struct work before[PIECES];
        struct work after[PIECES];
        for (size_t i = 0; i < PIECES; i++) {
            before[i] = (struct work){noisy_us(&dice, noise, 100, i), 100};
            after[i] = (struct work){noisy_us(&dice, noise, 100 * ratio, i), 100};
        }
        struct estimate measured = estimate_work(before, PIECES, after, PIECES);
        claims += estimate_interval_given(measured, ratio).high < 1;
    }
    assert_in_range(claims, 0, PROGRAMS / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_student_quantiles_match_the_tables),
        cmocka_unit_test(test_a_gain_that_the_kernels_do_not_explain_needs_stronger_evidence),
        cmocka_unit_test(test_a_plan_that_saves_next_to_nothing_is_seldom_said_to_show),
        cmocka_unit_test(test_a_planted_gain_of_5_percent_is_found),
        cmocka_unit_test(test_under_1_percent_of_programs_get_a_false_gain),
        cmocka_unit_test(test_many_arms_add_no_false_gains),
        cmocka_unit_test(test_many_arms_take_one_run),
        cmocka_unit_test(test_clear_losers_are_dropped_early),
        cmocka_unit_test(test_a_lucky_start_does_not_count_as_proof),
        cmocka_unit_test(test_intervals_cover_the_truth_95_times_in_100),
        cmocka_unit_test(test_each_round_takes_every_arm_once_in_a_fair_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
