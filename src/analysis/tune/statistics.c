#include "analysis/tune/statistics.h"

#include <math.h>
#include <stdlib.h>

// The GPU's timer ticks, so equal readings do not mean that there is no error.
static const double least_log_error = 1e-4;

// The probability that |T| is below sqrt(freedom) * tan(angle), by the finite series for whole
// degrees of freedom.
static double student_central(double angle, size_t freedom)
{
    double cosine = cos(angle);
    double term = freedom % 2 ? cosine : 1;
    double sum = 0;
    for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_quantile(double risk, size_t freedom)
{
    enum { NEARLY_NORMAL = 1000, BISECTIONS = 40 };
    if (!freedom)
        return INFINITY;
    if (freedom > NEARLY_NORMAL)
        freedom = NEARLY_NORMAL;
    double low = 0;
    double high = M_PI_2;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(student_central(middle, freedom) < 1 - 2 * risk ? &low : &high) = middle;
    }
    return sqrt((double)freedom) * tan(high);
}

static int compare_reals(const void *left_real, const void *right_real)
{
    double left = *(const double *)left_real;
    double right = *(const double *)right_real;
    return (left > right) - (left < right);
}

// The error of a trimmed mean follows from the winsorized variance (Tukey and McLaughlin).
struct estimate estimate_paired(const double *before_us, const double *after_us, size_t count)
{
    if (!count)
        return (struct estimate){0};
    double logs[MAX_PAIRS];
    count = count < MAX_PAIRS ? count : MAX_PAIRS;
    for (size_t i = 0; i < count; i++)
        logs[i] = log(after_us[i] / before_us[i]);
    qsort(logs, count, sizeof *logs, compare_reals);

    size_t cut = count / 10;
    size_t kept = count - 2 * cut;
    double kept_sum = 0;
    for (size_t i = cut; i < count - cut; i++)
        kept_sum += logs[i];
    double least = logs[cut];
    double most = logs[count - cut - 1];
    double winsorized_mean = (kept_sum + (double)cut * (least + most)) / (double)count;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow(fmin(fmax(logs[i], least), most) - winsorized_mean, 2);
    double error = kept > 1 ? sqrt(squares / (double)(kept * (kept - 1))) : 0;
    return (struct estimate){kept_sum / (double)kept, fmax(error, least_log_error), kept - 1};
}

// Busy over expected time, and the variance of its logarithm.
static double work_ratio(const struct work *pieces, size_t count, double *log_variance)
{
    struct work total = {0};
    for (size_t i = 0; i < count; i++) {
        total.busy_us += pieces[i].busy_us;
        total.expected_us += pieces[i].expected_us;
    }
    double ratio = total.busy_us / total.expected_us;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow(pieces[i].busy_us - ratio * pieces[i].expected_us, 2);
    *log_variance = squares * (double)count / (double)(count - 1) / pow(total.busy_us, 2);
    return ratio;
}

struct estimate estimate_work(const struct work *before, size_t before_count,
                              const struct work *after, size_t after_count)
{
    if (before_count < 2 || after_count < 2)
        return (struct estimate){0};
    double before_variance = 0;
    double after_variance = 0;
    double ratio = work_ratio(after, after_count, &after_variance) /
                   work_ratio(before, before_count, &before_variance);
    if (!isnormal(ratio))
        return (struct estimate){0};
    return (struct estimate){log(ratio),
                             fmax(sqrt(before_variance + after_variance), least_log_error),
                             before_count + after_count - 2};
}

static double log_margin(struct estimate estimate, double risk)
{
    return estimate.freedom ? student_quantile(risk, estimate.freedom) * estimate.log_error
                            : INFINITY;
}

double estimate_high(struct estimate estimate, double risk)
{
    return exp(estimate.log_ratio + log_margin(estimate, risk));
}

double estimate_low(struct estimate estimate, double risk)
{
    return exp(estimate.log_ratio - log_margin(estimate, risk));
}

static struct interval interval_with_tails(struct estimate estimate, double tail)
{
    return (struct interval){exp(estimate.log_ratio), estimate_low(estimate, tail),
                             estimate_high(estimate, tail)};
}

struct interval estimate_interval(struct estimate estimate)
{
    const double tail = 0.025;
    return interval_with_tails(estimate, tail);
}

struct interval estimate_interval_given(struct estimate estimate, double explained_ratio)
{
    const double unexplained_tail = 1e-4;
    struct interval usual = estimate_interval(estimate);
    return usual.high < explained_ratio ? interval_with_tails(estimate, unexplained_tail) : usual;
}
