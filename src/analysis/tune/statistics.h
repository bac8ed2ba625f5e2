// Ratios of times, with their uncertainty. Pure functions.
#ifndef CARVEOUT_ANALYSIS_TUNE_STATISTICS_H
#define CARVEOUT_ANALYSIS_TUNE_STATISTICS_H

#include <stddef.h>

enum { MAX_PAIRS = 256 };

// After over before, so below 1 is faster. With no degrees of freedom the bounds are infinite.
struct estimate {
    double log_ratio;
    double log_error;
    size_t freedom;
};

// A ratio with its 95% interval.
struct interval {
    double ratio;
    double low;
    double high;
};

// GPU time, beside what the same launches took in the untouched program.
struct work {
    double busy_us;
    double expected_us;
};

// The t that Student's distribution exceeds with probability `risk`, which is below one half.
double student_quantile(double risk, size_t freedom);

// From up to MAX_PAIRS pairs, each measured close together and in random order. The mean leaves
// out a tenth at each end, so that a few disturbed launches do not decide it.
struct estimate estimate_paired(const double *before_us, const double *after_us, size_t count);

// From pieces of unequal work that were assigned at random. Each weighs as much as it lasts.
struct estimate estimate_work(const struct work *before, size_t before_count,
                              const struct work *after, size_t after_count);

// The true ratio lies beyond each with probability `risk`.
double estimate_high(struct estimate estimate, double risk);
double estimate_low(struct estimate estimate, double risk);

struct interval estimate_interval(struct estimate estimate);

// The same, but wider if it would lie wholly below `explained_ratio`. Chance alone gives one
// measurement in 40 a gain that nothing explains, so such a gain needs stronger evidence.
struct interval estimate_interval_given(struct estimate estimate, double explained_ratio);

#endif
