#include "analysis/budgets/parts.h"

#include <math.h>

struct worst_part {
    const struct process_memory *process; /* NULL if none could be measured */
    double value;
    bool is_lacking, has_short_series;
};

static double measure(const struct part_series *series, bool of_growth)
{
    struct trend_series points = part_series_for_trend(series);
    if (of_growth) {
        struct trend trend = trend_judge(&points);
        double mean = (double)trend.growth / (vec_last(&series->at) - series->at.at[0]);
        return trend.behaviour == BEHAVIOUR_GROWING ? fmax(trend_slope(&points), mean)
                                                    : trend_slope(&points);
    }
    int64_t peak = 0;
    for (size_t i = 0; i < series->values.count; i++)
        peak = MAX_OF(peak, series->values.at[i]);
    return (double)peak;
}

/* `budget` is NULL for a peak. */
static struct scope scope_for(const struct judge *judge, const struct budget *budget)
{
    struct scope scope = judge->query->leaks.scope;
    bool of_growth = budget && budget->kind->is_about_growth;
    scope.per = of_growth && !budget->period ? budget->per : NULL;
    scope.dump = of_growth ? NULL : scope.dump;
    return scope;
}

/* With `only`, of that process alone. */
static struct worst_part find_worst(struct judge *judge, enum memory_part part,
                                    const struct budget *budget, const struct process_memory *only)
{
    const struct memory_breakdown *breakdown = &judge->verdict->overview.breakdown;
    bool of_growth = budget && budget->kind->is_about_growth;
    struct scope scope = scope_for(judge, budget);
    struct worst_part worst = {0};
    for (size_t i = 0; i < breakdown->processes.count; i++) {
        struct part_series series = {0};
        if (!only || only == &breakdown->processes.at[i])
            part_series_init(&series, &breakdown->processes.at[i], part, judge->catalog, &scope,
                             judge->err);
        size_t count = error_is_set(judge->err) ? 0 : series.values.count;
        worst.is_lacking |= series.is_lacking;
        if (count >= (of_growth ? TREND_MIN_POINTS : 1)) {
            double value = measure(&series, of_growth);
            if (!worst.process || value > worst.value) {
                worst.process = series.process;
                worst.value = value;
            }
        } else if (count > 2 && vec_last(&series.values) > series.values.at[0]) {
            worst.has_short_series = true;
        }
        part_series_destroy(&series);
    }
    return worst;
}

struct amount judge_part_peak(struct judge *judge, enum memory_part part)
{
    struct worst_part worst = find_worst(judge, part, NULL, NULL);
    return (struct amount){worst.process != NULL, (int64_t)worst.value};
}

static void add_figure(struct buf *out, const struct budget *budget, double value)
{
    double period = budget->period ? (double)budget->period / (double)SECOND : 1;
    if (budget->kind->is_about_growth)
        buf_printf(out, "%s/%s", size_change_label(llround(fmin(value * period, 0x1p62))).text,
                   budget->per);
    else
        buf_add_text(out, size_label((int64_t)value).text);
}

static void add_causes(struct judge *judge, const struct budget *budget, struct worst_part worst)
{
    if (budget->part != MEMORY_PSS) {
        judge_add_cause(judge, "%s", memory_part_advice(budget->part));
        return;
    }
    double values[MEMORY_PSS];
    for (enum memory_part part = 0; part < MEMORY_PSS; part++)
        values[part] = find_worst(judge, part, budget, worst.process).value;
    for (;;) {
        size_t largest = 0;
        for (size_t part = 1; part < MEMORY_PSS; part++)
            largest = values[part] > values[largest] ? part : largest;
        if (values[largest] <= fmax(worst.value / 20, 0))
            return;
        add_figure(&judge->text, budget, values[largest]);
        judge_add_cause(judge, " of %s", memory_parts[largest].title);
        values[largest] = 0;
    }
}

static void conclude_unmeasured(struct judge *judge, const struct budget *budget,
                                struct worst_part worst)
{
    if (!judge->verdict->overview.breakdown.processes.count) {
        judge_conclude(judge, OUTCOME_INCONCLUSIVE,
                       "'dumpsys meminfo' was not read in this recording");
        judge_add_note(judge, "'record' reads it where it has a shell, and is not detached.");
    } else if (worst.is_lacking) {
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "this device does not measure %s",
                       memory_parts[budget->part].title);
    } else {
        judge_conclude(
            judge, OUTCOME_INCONCLUSIVE, "it takes %s of meminfo%s",
            budget->kind->is_about_growth ? "five readings" : "a reading",
            budget->kind->is_about_growth && !budget->period ? " after different repetitions" : "");
    }
}

void judge_part(struct judge *judge, const struct budget *budget)
{
    struct worst_part worst = find_worst(judge, budget->part, budget, NULL);
    if (!worst.process) {
        conclude_unmeasured(judge, budget, worst);
        return;
    }
    bool of_growth = budget->kind->is_about_growth;
    double period = budget->period ? (double)budget->period / (double)SECOND : 1;
    const char *unit = !of_growth       ? "bytes"
                       : budget->period ? "bytes_per_second"
                                        : "bytes_per_repetition";
    enum outcome outcome = judge_measure(judge, unit, worst.value, (double)budget->limit / period);
    buf_add_text(&judge->text, of_growth || judge->query->leaks.scope.dump ? "" : "peak ");
    add_figure(&judge->text, budget, worst.value);
    buf_add_text(&judge->text, " in ");
    process_add_title(&judge->text, worst.process->name, worst.process->pid);
    if (outcome == OUTCOME_PASS && (worst.is_lacking || worst.has_short_series))
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "; but %s",
                       worst.is_lacking ? "some readings lack it"
                                        : "it rose in a lifetime too short to judge");
    else
        judge_conclude(judge, outcome, "%s", "");
    if (outcome == OUTCOME_FAIL)
        add_causes(judge, budget, worst);
}
