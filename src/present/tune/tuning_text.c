#include "analysis/tune/settings.h"
#include "base/duration.h"
#include "base/key_index.h"
#include "base/memory.h"
#include "base/text.h"
#include "launch/gpus.h"
#include "present/run/run_report.h"
#include "present/text/text_table.h"
#include "present/tune/tuning_report.h"
#include "present/tune/tuning_words.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED = 12 };

static const double least_listed_share = 0.001;

// "-38.2%": a change of time.
static struct short_text text_change(double ratio)
{
    struct short_text text;
    snprintf(text.text, sizeof text.text, "%+.1f%%", 100 * (ratio - 1));
    return text;
}

static struct short_text text_range(struct interval interval)
{
    struct short_text text;
    snprintf(text.text, sizeof text.text, "%+.1f%% to %+.1f%%", 100 * (interval.low - 1),
             100 * (interval.high - 1));
    return text;
}

static size_t count_gains(const struct tuning *tuning)
{
    size_t count = 0;
    for (size_t i = 0; i < tuning->kernel_count; i++)
        count += tuning->kernels[i].verdict == TUNED_GAIN;
    return count;
}

static bool has_known_carveout(const struct tuning *tuning)
{
    for (size_t i = 0; i < tuning->kernel_count; i++) {
        const carveout_gpu *gpu = tuning->kernels[i].kernel->gpu;
        if (gpu && gpu->arch->split_kind == CARVEOUT_SPLIT_CARVEOUT)
            return true;
    }
    return false;
}

static void print_headline(const struct tuning *tuning, size_t gain_count, FILE *out)
{
    const struct interval *program = &tuning->program;
    bool is_complete = tuning->end == TUNING_COMPLETE;
    fputc('\n', out);
    if (is_complete && !has_known_carveout(tuning))
        fputs("Nothing could be tried: this GPU has no carveout, or the model does not know it.\n",
              out);
    else if (!gain_count)
        fputs(is_complete ? "Nothing to gain: leave the carveouts as they are.\n"
                          : "Tuning did not finish, and had found no gain so far.\n",
              out);
    else
        fprintf(out, "%s%zu kernel%s faster with another carveout or a cap.\n",
                is_complete ? "" : "Tuning did not finish. So far, ", gain_count,
                gain_count == 1 ? " is" : "s are");
    if (gain_count && !tuning->is_checked)
        fputs("The plan was not checked against the whole program.\n", out);
    else if (gain_count && program->high < 1)
        fprintf(out, "The program's GPU time changes by %s (%s): %.2f times as fast.\n",
                text_change(program->ratio).text, text_range(*program).text, 1 / program->ratio);
    else if (gain_count)
        fprintf(out, "The gain is too small to show in the program's GPU time (%s).\n",
                text_range(*program).text);
    if (tuning->end == TUNING_OUT_OF_RUNS)
        fputs("It needs more runs than --runs allows.\n", out);
    text_print_line(out, "%u run%s%s%s. Untouched, the GPU was busy for %s of the program's %s.",
                    tuning->run_count, text_plural(tuning->run_count), tuning->gpu ? " on " : "",
                    tuning->gpu ? gpus_title(tuning->gpu).text : "",
                    text_duration(tuning->busy_us).text, text_duration(tuning->wall_s * 1e6).text);
}

#define LAUNCH_HEADINGS ">share|>count|>grid|>threads|>dynamic"

// What tells the shapes of one kernel apart. The other columns stay empty, and so are left out.
struct telling_columns {
    bool grid;
    bool threads;
    bool dynamic_smem;
};

static struct telling_columns find_telling_columns(const struct tuning *tuning)
{
    struct telling_columns telling = {0};
    struct key_index names = {0};
    size_t *first_rows = memory_new(tuning->kernel_count + 1, sizeof *first_rows);
    for (size_t i = 0; i < tuning->kernel_count; i++) {
        const struct tuned_kernel *tuned = &tuning->kernels[i];
        const char *name = tuned->kernel->name ? tuned->kernel->name : "";
        bool is_new = false;
        size_t number = key_index_add(&names, name, strlen(name), &is_new);
        if (is_new)
            first_rows[number] = i;
        const carveout_launch *first = &tuning->kernels[first_rows[number]].launch;
        telling.grid |= tuned->launch.grid != first->grid;
        telling.threads |= tuned->launch.threads != first->threads;
        telling.dynamic_smem |= tuned->launch.dynamic_smem_bytes != first->dynamic_smem_bytes;
    }
    free(first_rows);
    key_index_clear(&names);
    return telling;
}

static void add_launches(struct text_table *table, const struct tuned_kernel *tuned,
                         struct telling_columns telling)
{
    const carveout_launch *launch = &tuned->launch;
    text_table_add(table, "%.1f%%", 100 * tuned->share);
    text_table_add(table, "%s", text_count(tuned->launches).text);
    struct short_text grid =
        tuned->is_any_grid ? (struct short_text){"any"} : text_count(launch->grid);
    text_table_add(table, "%s", telling.grid ? grid.text : "");
    text_table_add(table, "%s", telling.threads ? text_count(launch->threads).text : "");
    text_table_add(table, "%s",
                   telling.dynamic_smem ? text_count(launch->dynamic_smem_bytes).text : "");
    text_table_add(table, "%s", text_duration(tuned->mean_us).text);
}

static void print_gains(const struct tuning *tuning, struct telling_columns telling, FILE *out)
{
    struct text_table *table = text_table_new(
        LAUNCH_HEADINGS "|>before|>after|>95% interval|>setting|" SPLIT_HEADINGS "|kernel");
    for (size_t i = 0; i < tuning->kernel_count; i++) {
        const struct tuned_kernel *tuned = &tuning->kernels[i];
        if (tuned->verdict != TUNED_GAIN)
            continue;
        const struct tried_setting *best = &tuned->settings[tuned->best];
        add_launches(table, tuned, telling);
        text_table_add(table, "%s", text_duration(tuned->mean_us * tuned->gain.ratio).text);
        text_table_add(table, "%s", text_range(tuned->gain).text);
        text_table_add(table, "%s", setting_text(best).text);
        add_split_change(table, &tuned->settings[0].split, &best->split);
        text_table_add_kernel(table, tuned->kernel->name);
    }
    fputs("\nFaster, with the split per SM:\n", out);
    text_table_print(table, out);
}

static void add_closest(struct text_table *table, const struct tuned_kernel *tuned)
{
    const struct tried_setting *closest = NULL;
    for (uint32_t i = 1; i < tuned->setting_count; i++) {
        const struct tried_setting *size = &tuned->settings[i];
        if (size->samples && (!closest || size->time.ratio < closest->time.ratio))
            closest = size;
    }
    if (closest)
        text_table_add(table, "no gain: %s at %s", text_change(closest->time.ratio).text,
                       closest->cap_blocks ? setting_text(closest).text
                                           : text_kib(closest->split.smem_config_bytes).text);
    else
        text_table_add(table, "not launched again");
}

static void add_reason(struct text_table *table, const struct tuned_kernel *tuned)
{
    if (tuned->verdict == TUNED_NO_GAIN)
        add_closest(table, tuned);
    else
        text_table_add(table, "%s%s",
                       tuned->verdict == TUNED_BLOCKED && obstacle_yields_to_force(tuned->obstacle)
                           ? "not tried: "
                           : "",
                       verdict_wording(tuned).phrase);
    bool is_told = tuned->verdict == TUNED_BLOCKED && tuned->cap_obstacle == tuned->obstacle;
    text_table_add(table, "%s",
                   tuned->cap_obstacle && !is_told ? obstacle_wording(tuned->cap_obstacle).phrase
                                                   : "");
}

static void print_others(const struct tuning *tuning, struct telling_columns telling,
                         bool lists_all, FILE *out)
{
    struct text_table *table =
        text_table_new(LAUNCH_HEADINGS "|>time|" SPLIT_HEADINGS "|why|why no cap|kernel");
    size_t row_count = 0;
    size_t unlisted_count = 0;
    for (size_t i = 0; i < tuning->kernel_count; i++) {
        const struct tuned_kernel *tuned = &tuning->kernels[i];
        if (tuned->verdict == TUNED_GAIN)
            continue;
        if (!lists_all &&
            (row_count == MAX_LISTED || (row_count && tuned->share < least_listed_share))) {
            unlisted_count++;
            continue;
        }
        row_count++;
        add_launches(table, tuned, telling);
        add_split_change(table, &tuned->settings[0].split, &tuned->settings[0].split);
        add_reason(table, tuned);
        text_table_add_kernel(table, tuned->kernel->name);
    }
    fputs("\nLeft as they are:\n", out);
    text_table_print(table, out);
    if (unlisted_count)
        fprintf(out, "... and %s more; --all lists them\n", text_count(unlisted_count).text);
}

void tuning_print(const struct tuning *tuning, bool lists_all, FILE *out)
{
    size_t gain_count = count_gains(tuning);
    struct telling_columns telling = find_telling_columns(tuning);
    print_headline(tuning, gain_count, out);
    if (gain_count)
        print_gains(tuning, telling, out);
    if (gain_count < tuning->kernel_count)
        print_others(tuning, telling, lists_all, out);
}

// As one word for a shell; to be freed. Within $'...' it also reads the \xNN that printing makes.
static char *shell_word(const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@";
    if (!text[strspn(text, plain)])
        return memory_copy_text(text);
    bool has_escapes = !text_is_safe(text);
    char *word = memory_new(strlen(text) + 1, sizeof "'\\''");
    char *end = stpcpy(word, has_escapes ? "$'" : "'");
    for (; *text; text++) {
        if (has_escapes && strchr("'\\", *text))
            *end++ = '\\';
        else if (*text == '\'')
            end = stpcpy(end, "'\\'");
        *end++ = *text;
    }
    *end = '\'';
    return word;
}

void tuning_print_plan(const struct tuning *tuning, const struct plan *plan, const char *path,
                       FILE *out)
{
    if (path || plan->count)
        fputc('\n', out);
    char *word = path ? shell_word(path) : NULL;
    if (path && !plan->count)
        text_print_line(out, "Wrote %s, which sets nothing.", path);
    else if (path)
        text_print_line(out, "Wrote %s%s. To use it: carveout run --apply %s -- PROGRAM", path,
                        tuning->end == TUNING_COMPLETE ? "" : " with the gains so far", word);
    free(word);
    if (plan->count) {
        fputs("The same in source:\n", out);
        plan_print_calls(plan, out);
    }
}
