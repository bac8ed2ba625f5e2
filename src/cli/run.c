#include "analysis/run/session.h"
#include "base/memory.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/program_options.h"
#include "present/run/diagnosis.h"
#include "present/run/launch_log.h"
#include "present/run/run_report.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { FLUSH_PERIOD_MS = 50, MAX_LISTED = 20, MAX_LISTED_SETTINGS = 40 };

struct run {
    const struct arguments *arguments;
    bool records;
    struct applier applier;
    struct run_summary summary;
    struct output table;
    struct output report;
    struct launch_log *log;
    bool has_begun_table;
    struct run_outcome outcome;
};

static bool add_setting(const struct arguments *arguments, struct plan *plan, const char *option,
                        const char *text)
{
    bool is_cap = strcmp(option, "cap") == 0;
    const char *equals = strrchr(text, '=');
    carveout_error error;
    error_set(&error, "expected %s",
              is_cap ? "GLOB=BLOCKS, such as 'nearest*=2'" : "GLOB=PERCENT, such as '*gemm*=50'");
    struct plan_setting setting = {.is_glob = true};
    char *glob = memory_copy_text(text);
    bool is_valid = equals && equals != text;
    if (is_valid) {
        glob[equals - text] = '\0';
        setting.kernel = text_trim(glob);
        const char *value = text_trim(glob + (equals - text) + 1);
        is_valid = is_cap ? plan_parse_blocks(value, &setting.blocks, &error)
                          : plan_parse_percent(value, &setting.carveout_percent, &error);
    }
    if (is_valid)
        plan_add(plan, &setting);
    else
        arguments_misuse(arguments, "--%s '%s': %s", option, text, error.message);
    free(glob);
    return is_valid;
}

static bool load_settings(const struct arguments *arguments, struct applier *applier)
{
    struct plan *plan = &applier->plan;
    const char *path = arguments_value(arguments, "apply");
    carveout_error error;
    if (path && !plan_load(plan, path, arguments->caller, &error))
        return !arguments_fail(arguments, EXIT_BAD_INPUT, "%s", error.message);
    applier->planned_count = plan->count;
    static const char *const options[] = {"set", "cap"};
    for (const char *const *option = options; option < options + COUNT_OF(options); option++) {
        for (const char *const *text = arguments_values(arguments, *option); *text; text++) {
            if (!add_setting(arguments, plan, *option, *text))
                return false;
        }
    }
    for (size_t i = 0; arguments_value(arguments, "force") && i < plan->count; i++)
        plan->settings[i].is_forced = true;
    applier_start(applier);
    return true;
}

static bool wants_recording(const struct arguments *arguments)
{
    static const char *const asking[] = {"record", "output", "report", "all"};
    for (size_t i = 0; i < COUNT_OF(asking); i++) {
        if (arguments_value(arguments, asking[i]))
            return true;
    }
    return arguments->format != FORMAT_TEXT ||
           (!arguments_value(arguments, "set") && !arguments_value(arguments, "cap") &&
            !arguments_value(arguments, "apply"));
}

static bool wants(void *context, const struct live_kernel *kernel)
{
    return applier_wants(&((struct run *)context)->applier, kernel);
}

static bool wants_code(void *context, const struct live_kernel *kernel)
{
    return applier_wants_code(&((struct run *)context)->applier, kernel);
}

static void choose(void *context, const struct live_kernel *kernel, const carveout_launch *launch,
                   struct answer *answer)
{
    applier_choose(&((struct run *)context)->applier, kernel, launch, answer);
}

static void begin_table(struct run *run)
{
    if (run->table.file && !run->has_begun_table) {
        run->has_begun_table = true;
        launch_log_begin(run->log, output_begin(&run->table));
    }
}

static void observe_work(void *context, const struct live_work *work)
{
    launch_log_add_work(((struct run *)context)->log, work);
}

static bool observe(void *context, const struct live_launch *launch)
{
    struct run *run = context;
    summary_add(&run->summary, launch);
    begin_table(run);
    if (run->has_begun_table)
        launch_log_add(run->log, launch);
    return false;
}

// So that the table is current, and ends with a whole row, if we are killed.
static void rest(void *context)
{
    struct run *run = context;
    if (run->has_begun_table)
        output_flush(&run->table);
}

// A mistyped command must not cost the last recording.
static void finish_table(struct run *run)
{
    if (run->outcome.wait_status && !run->has_begun_table && run->table.has_old_content)
        caller_note(run->arguments->caller,
                    "the program failed before any launch, so %s is left as it was",
                    run->table.path);
    else
        begin_table(run);
    rest(run);
}

static size_t most_rows(const struct run *run, size_t usual)
{
    return arguments_value(run->arguments, "all") ? SIZE_MAX : usual;
}

static void print_text(struct run *run, FILE *out)
{
    const struct run_summary *summary = &run->summary;
    if (!run->records && !run->applier.plan.count)
        fputs("carveout: the plan has no settings.\n", out);
    else if (!run->records)
        fputs("carveout: only applied the settings; --record also shows what each launch got.\n",
              out);
    else if (summary->launches)
        summary_print_findings(summary, out);
    else if (run->outcome.has_stepped_aside)
        fputs("carveout: the program launched no kernel before it started its profiler.\n", out);
    else
        fputs("carveout: the program started CUDA, but launched no kernel.\n", out);
    applier_print(&run->applier, most_rows(run, MAX_LISTED_SETTINGS), out);
    if (run->records)
        summary_print_kernels(summary, most_rows(run, MAX_LISTED), out);
}

static void write_records(struct run *run, FILE *out)
{
    if (out == run->arguments->err)
        applier_print_omissions(&run->applier, run->arguments->err);
    else
        applier_print(&run->applier, most_rows(run, MAX_LISTED_SETTINGS), run->arguments->err);
    if (run->outcome.dropped_records)
        caller_note(run->arguments->caller, "CUPTI dropped %s of its records",
                    text_count(run->outcome.dropped_records).text);
    if (run->arguments->format == FORMAT_HTML)
        summary_write_page(&run->summary, out);
    else
        summary_write_sheet(&run->summary, run->arguments->format, out);
}

static void report(struct run *run)
{
    const struct run_outcome *outcome = &run->outcome;
    summary_finish(&run->summary);
    run->summary.process_count = outcome->recorded_count;
    run->summary.dropped_records = outcome->dropped_records;
    run->summary.has_stepped_aside = outcome->has_stepped_aside;
    if (!outcome->process_count && outcome->has_trouble)
        return;
    if (run->records && !outcome->recorded_count && outcome->has_trouble) {
        applier_print(&run->applier, most_rows(run, MAX_LISTED_SETTINGS), run->arguments->err);
        return;
    }
    finish_table(run);
    FILE *out = output_begin(&run->report);
    if (run->arguments->format != FORMAT_TEXT)
        write_records(run, out);
    else if (outcome->process_count)
        print_text(run, out);
    else
        fprintf(out,
                "carveout: no process of the program started CUDA, as our user and with our "
                "environment%s.\n",
                run->applier.plan.count ? ", so no setting was applied" : "");
}

// EXIT_DONE once the program has run, whatever became of it.
static int watch_program(struct run *run)
{
    struct diagnoses diagnoses = {.caller = run->arguments->caller, .out = run->arguments->err};
    struct session *session = session_open(
        &(struct session_options){.caller = diagnoses.caller,
                                  .failures = diagnoses_listener(&diagnoses),
                                  .cupti_path = arguments_value(run->arguments, "cupti")});
    if (!session)
        return EXIT_MISSING;
    struct run_request request = {.words = run->arguments->operands,
                                  .options = {.records = run->records,
                                              .records_work = run->table.file != NULL,
                                              .steps_aside = true,
                                              .sets = run->applier.plan.count != 0,
                                              .keeps_code = plan_has_caps(&run->applier.plan),
                                              .flush_period_ms = FLUSH_PERIOD_MS},
                                  .watcher = {.context = run,
                                              .wants = wants,
                                              .choose = choose,
                                              .wants_code = wants_code,
                                              .observe = observe,
                                              .observe_work = observe_work,
                                              .rest = rest}};
    bool has_run = session_run(session, &request, &run->outcome);
    if (has_run)
        report(run);
    session_close(session);
    key_index_clear(&diagnoses.told);
    return has_run ? EXIT_DONE : EXIT_BAD_INPUT;
}

static bool open_outputs(struct run *run)
{
    const struct arguments *arguments = run->arguments;
    return output_claim(&run->table, arguments, "output", OUTPUT_LIVE) &&
           output_claim(&run->report, arguments, "report", OUTPUT_LIVE);
}

int die_by_signal(int signal_number)
{
    fflush(NULL);
    // A core of ours would only hide the program's.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
    signal(signal_number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
    return 128 + signal_number;
}

static int run_run(const struct arguments *arguments)
{
    if (!arguments->operand_count)
        return arguments_misuse(arguments, "name a PROGRAM after --");
    struct run run = {.arguments = arguments,
                      .applier.caller = arguments->caller,
                      .log = launch_log_new(),
                      .records = wants_recording(arguments)};
    int status = EXIT_BAD_INPUT;
    if (load_settings(arguments, &run.applier) && open_outputs(&run))
        status = watch_program(&run);
    launch_log_close(run.log);
    if (!output_close(&run.table))
        status = EXIT_BAD_INPUT;
    if (!output_close(&run.report))
        status = EXIT_BAD_INPUT;
    summary_free(&run.summary);
    applier_free(&run.applier);

    // The program's own failure comes before ours.
    int wait_status = run.outcome.wait_status;
    if (WIFSIGNALED(wait_status))
        return die_by_signal(WTERMSIG(wait_status));
    if (WEXITSTATUS(wait_status))
        return WEXITSTATUS(wait_status);
    return run.outcome.lacks_cupti && !run.outcome.recorded_count ? EXIT_MISSING : status;
}

const struct command command_run = {
    .name = "run",
    .summary = "What did my unmodified program's launches get? Why did one fail?",
    .synopsis = "[OPTION...] -- PROGRAM...",
    .details =
        "Runs a CUDA program and its child processes, explains each failed launch as it happens,\n"
        "and at the end lists the kernels by time with the split that they got. The program keeps\n"
        "its input, its output, its signals and its exit status; the report goes to standard "
        "error.\n"
        "With --set, --cap or --apply alone nothing is recorded: launches cost almost nothing\n"
        "extra, and a profiler sees them as usual. A recording ends when the program starts one.\n"
        "In the FILE of -o and --report, %p is a process number and %h the host.\n\n"
        "  carveout run -o launches.csv -- python train.py\n"
        "  carveout run --set '*csrmv*=25' --record -- ./solver\n"
        "  carveout run --cap 'nearest=2' -- python rows.py",
    .options =
        (const struct option_spec[]){
            {.name = "output",
             .letter = 'o',
             .value_name = "FILE",
             .help = "write a launch table, for report, diff and overlap"},
            {.name = "set",
             .value_name = "GLOB=PERCENT",
             .repeats = true,
             .help = "set the carveout of the matching kernels; may be repeated"},
            {.name = "cap",
             .value_name = "GLOB=BLOCKS",
             .repeats = true,
             .help = "hold the matching kernels to so many blocks per SM; may be repeated"},
            {.name = "apply", .value_name = "FILE", .help = "set the carveouts and caps of a plan"},
            {.name = "force",
             .help = "even where a resident or cooperative grid loses blocks, and may hang"},
            {.name = "record", .help = "record the launches even with --set, --cap or --apply"},
            PROGRAM_OPTIONS,
            {0}},
    .takes_program = true,
    .has_html = true,
    .run = run_run,
};
