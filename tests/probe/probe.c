/* Lets a test call adb/ one step at a time. Each line of input is a JSON array, the name of a step
 * and its arguments, and is answered by a line: {"result": ..., "error": [...]}. Bytes travel
 * in hex, and streams go by number. SIGINT cancels. tests/e2e/probe.py drives it. */
#include "adb/shell.h"
#include "adb/sync.h"
#include "base/fault.h"
#include "base/json.h"
#include "base/out_file.h"

#include <openssl/crypto.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

static struct device *device;
static struct stream *streams[64];
static size_t stream_count;
static struct cancel cancel;
static int64_t patience = 2 * MINUTE;
static json_t *words;

static const char *text_at(size_t index)
{
    return json_string_value(json_array_get(words, index));
}

static int64_t number_at(size_t index)
{
    return json_integer_value(json_array_get(words, index));
}

/* Valid until the next call. */
static struct bytes bytes_at(size_t index)
{
    static uint8_t *data;
    long size = 0;
    OPENSSL_free(data);
    data = *text_at(index) ? OPENSSL_hexstr2buf(text_at(index), &size) : NULL;
    return bytes_of(data, (size_t)size);
}

static json_t *hex_of(struct bytes bytes)
{
    char *hex = calloc(2 * bytes.size + 1, 1);
    OPENSSL_buf2hexstr_ex(hex, 2 * bytes.size + 1, NULL, bytes.data, bytes.size, '\0');
    json_t *value = json_string(hex);
    free(hex);
    return value;
}

static struct wait usual_wait(void)
{
    return wait_for(patience, &cancel);
}

static void print_notice(void *context, const char *message)
{
    (void)context;
    fprintf(stderr, "%s\n", message);
}

static json_t *step_patience(struct error *err)
{
    duration_parse(text_at(1), &patience, err);
    return NULL;
}

/* Arms an allocation to fail, and tells whether the last one armed is still to come. */
static json_t *step_fault(struct error *err)
{
    (void)err;
    bool unspent = fault_is_armed(FAULT_ALLOCATE);
    fault_arm(FAULT_ALLOCATE, (long)number_at(1));
    return json_boolean(unspent);
}

static json_t *step_connect(struct error *err)
{
    struct route route;
    if (!route_parse(&route, text_at(1), text_at(2), err))
        return NULL;
    route.notify = print_notice;
    device = device_open(&route, usual_wait(), err);
    return device ? json_of_text(device_serial(device)) : NULL;
}

static json_t *step_disconnect(struct error *err)
{
    (void)err;
    for (; stream_count; stream_count--)
        stream_close(streams[stream_count - 1]);
    device_close(device);
    device = NULL;
    return NULL;
}

static json_t *step_reopen(struct error *err)
{
    device_reopen(device, usual_wait(), err);
    return NULL;
}

static json_t *stream_keep(struct stream *stream)
{
    streams[stream_count] = stream;
    return stream ? json_integer((json_int_t)stream_count++) : NULL;
}

static json_t *step_traced(struct error *err)
{
    return stream_keep(device_open_traced(device, usual_wait(), err));
}

static json_t *step_service(struct error *err)
{
    return stream_keep(device_open_service(device, text_at(1), usual_wait(), err));
}

/* Until it has this many bytes, or the stream ends. */
static json_t *step_read(struct error *err)
{
    size_t size = (size_t)number_at(2), done = 0;
    uint8_t *data = malloc(size);
    ssize_t got = 1;
    while (done < size && (got = stream_read(streams[number_at(1)], data + done, size - done,
                                             usual_wait(), err)) > 0)
        done += (size_t)got;
    json_t *result = got < 0 ? NULL : hex_of(bytes_of(data, done));
    free(data);
    return result;
}

/* Reads to the end, and counts. */
static json_t *step_drain(struct error *err)
{
    static uint8_t data[128 * KIB];
    json_int_t total = 0;
    ssize_t got;
    while ((got = stream_read(streams[number_at(1)], data, sizeof data, usual_wait(), err)) > 0)
        total += got;
    return json_integer(total);
}

static json_t *step_write(struct error *err)
{
    stream_write(streams[number_at(1)], bytes_at(2), usual_wait(), err);
    return NULL;
}

static json_t *step_close(struct error *err)
{
    (void)err;
    stream_close(streams[number_at(1)]);
    streams[number_at(1)] = NULL;
    return NULL;
}

static json_t *command_run(const char *command, struct bytes input, struct error *err)
{
    struct shell_result result;
    json_t *value = NULL;
    if (shell_run(device, command, input, usual_wait(), &result, err))
        value = json_pack("[ioo]", result.status, hex_of(buf_bytes(&result.output)),
                          hex_of(buf_bytes(&result.errors)));
    shell_result_destroy(&result);
    return value;
}

static json_t *step_run(struct error *err)
{
    return command_run(text_at(1), bytes_at(2), err);
}

struct worker {
    pthread_t id;
    const char *command;
    json_t *result;
    struct error err;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    worker->result = command_run(worker->command, bytes_of("", 0), &worker->err);
    return NULL;
}

/* Runs each argument as a command, on a thread of its own. */
static json_t *step_together(struct error *err)
{
    size_t count = json_array_size(words) - 1;
    struct worker *workers = calloc(count, sizeof *workers);
    for (size_t i = 0; i < count; i++) {
        workers[i].command = text_at(i + 1);
        pthread_create(&workers[i].id, NULL, work, &workers[i]);
    }
    json_t *results = json_array();
    for (size_t i = 0; i < count; i++) {
        pthread_join(workers[i].id, NULL);
        if (json_array_append_new(results, workers[i].result) != 0)
            error_copy(err, &workers[i].err);
    }
    free(workers);
    return results;
}

static json_t *step_stat(struct error *err)
{
    struct sync_status status;
    if (!sync_stat(device, text_at(1), usual_wait(), &status, err) || !status.exists)
        return NULL;
    return json_pack("{sisIsI}", "mode", (int)status.mode, "size", (json_int_t)status.size,
                     "modified", (json_int_t)status.modified);
}

static json_t *step_pull(struct error *err)
{
    struct out_file out;
    if (out_file_open(&out, text_at(2), err) &&
        sync_pull(device, text_at(1), &out.buf, &cancel, err))
        out_file_commit(&out, err);
    out_file_destroy(&out);
    return NULL;
}

static json_t *step_take(struct error *err)
{
    static const struct {
        const char *name;
        json_t *(*take)(struct error *err);
    } steps[] = {
        {"patience", step_patience}, {"fault", step_fault},
        {"connect", step_connect},   {"reopen", step_reopen},
        {"traced", step_traced},     {"service", step_service},
        {"read", step_read},         {"drain", step_drain},
        {"write", step_write},       {"close", step_close},
        {"run", step_run},           {"stat", step_stat},
        {"together", step_together}, {"disconnect", step_disconnect},
        {"pull", step_pull},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (strcmp(text_at(0), steps[i].name) == 0)
            return steps[i].take(err);
    abort();
}

static void answer(json_t *result, const struct error *err)
{
    static const char *const kinds[] = {
        [ERROR_USAGE] = "usage",     [ERROR_INPUT] = "input",         [ERROR_OUTPUT] = "output",
        [ERROR_MEMORY] = "memory",   [ERROR_DEVICE] = "device",       [ERROR_BUSY] = "busy",
        [ERROR_DENIED] = "denied",   [ERROR_GONE] = "gone",           [ERROR_TIMEOUT] = "timeout",
        [ERROR_NO_DATA] = "no data", [ERROR_CANCELLED] = "cancelled",
    };
    json_t *line = json_pack("{so?}", "result", result);
    if (error_is_set(err))
        json_object_set_new(line, "error",
                            json_pack("[sss]", kinds[err->kind], err->cause, err->remedy));
    json_dumpf(line, stdout, 0);
    json_decref(line);
    putchar('\n');
    fflush(stdout);
}

static void on_interrupt(int number)
{
    (void)number;
    cancel_request(&cancel);
}

int main(void)
{
    json_set_alloc_funcs(malloc, free); /* the faults are for adb/, and not for our answers */
    struct error err = {0};
    if (!cancel_init(&cancel, &err))
        return 1;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART},
              NULL);
    while ((words = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL))) {
        error_clear(&err);
        json_t *result = step_take(&err);
        answer(result, &err);
        json_decref(words);
    }
    step_disconnect(&err);
    return 0;
}
