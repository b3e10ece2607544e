/* What the config command does not reach: side configs, later changes, damaged input and faults. */
#include "check.h"

#include "base/fault.h"
#include "tracecfg/sessions.h"

static const char *app[] = {"com.example.app"};
static const struct tracecfg_options usual = {.names = {app, 1}};
static const struct tracecfg_device newest = {0}, android_10 = {.api_level = ANDROID_10};

static void side_configs_hold_only_their_own_sources(void **state)
{
    (void)state;
    struct error err = {0};
    struct tracecfg config;
    struct tracecfg_options options = usual;
    options.cpu = true;
    options.duration = (struct amount){true, MINUTE};
    options.sampling = (struct amount){true, KIB};

    assert_ok(tracecfg_build_native(&config, &options, &newest, &err), &err);
    assert_true(config.summary.native.on && config.message->n_data_sources == 1);
    assert_int_equal(config.summary.sampling, KIB);
    assert_int_equal(config.summary.native.interval, 10 * SECOND);
    tracecfg_destroy(&config);

    assert_ok(tracecfg_build_scan(&config, &android_10, &err), &err);
    assert_string_equal(config.message->data_sources[1]->config->name, SOURCE_PACKAGES);
    assert_true(config.summary.counter_interval && !config.summary.native.on);
    tracecfg_destroy(&config);

    assert_ok(tracecfg_build_monitor(&config, 2 * SECOND, &android_10, &err), &err);
    assert_int_equal(config.message->data_sources[2]->config->sys_stats_config->meminfo_period_ms,
                     2000);
    assert_false(config.summary.buffers.at[0].discards);
    tracecfg_destroy(&config);
}

static void the_device_decides_java_and_adds_package_processes(void **state)
{
    (void)state;
    struct error err = {0};
    struct tracecfg config;
    const char *siblings[] = {"com.example.app", "com.example.app:sync"};
    struct tracecfg_device device = {.java_is_opt_in = true, .package_processes = {siblings, 2}};
    struct tracecfg_options options = {.packages = {app, 1}};
    for (int java = 0; java < 2; java++) {
        options.java = java;
        assert_ok(tracecfg_build(&config, &options, &device, &err), &err);
        assert_int_equal(config.summary.java.on, java);
        assert_int_equal(config.summary.native.names.count, 2);
        tracecfg_destroy(&config);
    }
}

static void java_dumps_alone_keep_their_settings(void **state)
{
    (void)state;
    struct error err = {0};
    struct tracecfg config, alone;
    struct tracecfg_options options = usual;
    options.smaps = true;
    options.java_buffer = (struct amount){true, MIB};
    struct java_session_request request = {.targets.names = usual.names};
    assert_ok(tracecfg_build(&config, &options, &newest, &err), &err);
    assert_ok(tracecfg_java_alone(&alone, &config, &request, &usual, &newest, &err), &err);
    assert_int_equal(alone.message->n_data_sources, 1);
    assert_true(alone.message->data_sources[0]->config->java_hprof_config->dump_smaps);
    assert_true(!alone.summary.java.interval && !alone.summary.compressed);
    assert_int_equal(alone.summary.buffers.at[0].size, MIB);
    assert_int_equal(alone.summary.stop_timeout, 100 * SECOND);
    tracecfg_destroy(&alone);

    assert_false(tracecfg_java_alone(&alone, &config, &request, &usual, &android_10, &err));
    assert_contains(err.cause, "needs Android 11");
    tracecfg_destroy(&alone);
    tracecfg_destroy(&config);
}

static void a_file_on_the_device_is_flushed_unless_that_dumps(void **state)
{
    (void)state;
    struct error err = {0};
    struct tracecfg config, detached;
    struct detached_request request = {.makes_rings = true, .max_size = GIB};
    const struct tracecfg_device *devices[] = {&android_10, &newest};
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        assert_ok(tracecfg_build(&config, &usual, devices[i], &err), &err);
        assert_ok(tracecfg_detached(&detached, &config, &request, devices[i], &err), &err);
        assert_true(detached.summary.writes_into_file && detached.summary.native.on);
        assert_int_equal(detached.summary.max_file_size, GIB);
        assert_int_equal(detached.message->flush_period_ms != 0, devices[i] == &newest);
        assert_false(detached.summary.buffers.at[0].discards);
        assert_int_equal(config.message->buffers[0]->fill_policy, CFG__BUFFER__POLICY__DISCARD);
        tracecfg_destroy(&detached);
        tracecfg_destroy(&config);
    }
}

static void assert_last_dump_fits(const struct tracecfg_profiler *profiler, int64_t from,
                                  int64_t bound)
{
    int64_t last = profiler->phase + (tracecfg_dumps_due(profiler, bound) - 1) * profiler->interval;
    assert_in_range(last, from, bound - MIN_OF(profiler->interval / 2, 30 * SECOND));
}

static void a_detached_session_is_bounded_just_after_its_last_dumps(void **state)
{
    (void)state;
    const int64_t durations[] = {SECOND, 30 * SECOND, 47 * SECOND, 8 * HOUR, MAX_DURATION, 0};
    const struct amount intervals[] = {{0}, {true, 0}, {true, 700 * MILLISECOND}, {true, HOUR}};
    for (size_t i = 0; i < COUNT_OF(durations) * COUNT_OF(intervals); i++) {
        struct error err = {0};
        struct tracecfg config, detached;
        struct tracecfg_options options = usual;
        options.duration = (struct amount){true, durations[i / COUNT_OF(intervals)]};
        options.native_interval = intervals[i % COUNT_OF(intervals)];
        assert_ok(tracecfg_build(&config, &options, &newest, &err), &err);
        assert_ok(
            tracecfg_detached(&detached, &config, &(struct detached_request){0}, &newest, &err),
            &err);
        int64_t asked = options.duration.value ? options.duration.value : MAX_DURATION;
        int64_t bound = detached.summary.duration, from = MIN_OF(asked, MAX_DURATION - 30 * SECOND);
        assert_in_range(bound, asked, MIN_OF(asked + 30 * SECOND, MAX_DURATION));
        assert_last_dump_fits(&detached.summary.native, from, bound);
        assert_last_dump_fits(&detached.summary.java, from, bound);
        tracecfg_destroy(&detached);
        tracecfg_destroy(&config);
    }
}

static void dumps_fall_due_after_their_phase(void **state)
{
    (void)state;
    struct tracecfg_profiler profiler = {.interval = 10, .phase = 10};
    assert_int_equal(tracecfg_dumps_due(&profiler, 9), 0);
    assert_int_equal(tracecfg_dumps_due(&profiler, 35), 3);
    profiler.interval = 0;
    assert_int_equal(tracecfg_dumps_due(&profiler, 35), 0);
}

static bool build_varied(struct tracecfg *config, struct error *err)
{
    const char *pids[] = {"7"}, *heaps[] = {"pool=1KiB"};
    struct tracecfg_options options = {.packages = {app, 1},
                                       .pids = {pids, 1},
                                       .custom_heaps = {heaps, 1},
                                       .cpu = true,
                                       .system_memory = true,
                                       .duration = {true, 8 * HOUR}};
    return tracecfg_build(config, &options, &newest, err);
}

static void a_damaged_config_is_read_or_refused(void **state)
{
    (void)state;
    struct error err = {0};
    struct tracecfg whole, config;
    struct buf text = {0}, damaged = {0}, shown = {0};
    assert_ok(build_varied(&whole, &err), &err);
    tracecfg_add_text(&text, &whole);
    uint64_t seed = 1;
    int refused = 0;
    for (int i = 0; i < 4000; i++) {
        damaged.size = shown.size = 0;
        buf_add_bytes(&damaged, buf_bytes(i % 2 ? &text : &whole.bytes));
        damaged.data[random_below(&seed, damaged.size)] = (char)random_below(&seed, 128);
        damaged.size -= i % 8 < 2 ? random_below(&seed, damaged.size) : 0;
        if (tracecfg_read(&config, buf_bytes(&damaged), i % 3 ? &newest : &android_10, &err)) {
            tracecfg_add_text(&shown, &config);
            assert_contains(buf_text(&shown), "size_kb");
        } else {
            assert_true(err.kind == ERROR_INPUT || err.kind == ERROR_USAGE);
            refused++;
        }
        error_clear(&err);
        tracecfg_destroy(&config);
    }
    assert_in_range(refused, 1, 3999);
    tracecfg_destroy(&whole);
    buf_destroy(&text);
    buf_destroy(&damaged);
    buf_destroy(&shown);
}

static void each_failed_allocation_is_an_error(void **state)
{
    (void)state;
    for (long step = 1, struck = true; struck; step++) {
        struct error err = {0};
        struct tracecfg built, again = {0};
        struct buf text = {0};
        fault_arm(FAULT_ALLOCATE, step);
        bool ok = build_varied(&built, &err);
        if (ok)
            tracecfg_add_text(&text, &built);
        ok = ok && buf_check(&text, &err) && tracecfg_read(&again, buf_bytes(&text), &newest, &err);
        struck = !fault_is_armed(FAULT_ALLOCATE);
        fault_arm(FAULT_ALLOCATE, 0);
        assert_int_equal(ok, !struck);
        assert_int_equal(err.kind, struck ? ERROR_MEMORY : ERROR_NONE);
        tracecfg_destroy(&built);
        tracecfg_destroy(&again);
        buf_destroy(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(side_configs_hold_only_their_own_sources),
        cmocka_unit_test(the_device_decides_java_and_adds_package_processes),
        cmocka_unit_test(java_dumps_alone_keep_their_settings),
        cmocka_unit_test(a_file_on_the_device_is_flushed_unless_that_dumps),
        cmocka_unit_test(a_detached_session_is_bounded_just_after_its_last_dumps),
        cmocka_unit_test(dumps_fall_due_after_their_phase),
        cmocka_unit_test(a_damaged_config_is_read_or_refused),
        cmocka_unit_test(each_failed_allocation_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
